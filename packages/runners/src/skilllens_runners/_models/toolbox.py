"""The tools of one conversation: mocks, the offered skill, the workspace and the bundle."""

import hashlib
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from posixpath import normpath
from typing import Any

from msgspec import Struct

from skilllens_records import File, ScriptRules, SkillSnapshot, Trial
from skilllens_sandbox import Completed, Refused, Workspace
from skilllens_schema import MockTool, ToolError
from skilllens_schema._internal import SHELL_TOOL

from .._conversation import Conversation
from .._invocation import instructions, listing
from .._mock_tools import MockAnswers
from .._places.bundled import run_bundled
from .._places.place import Place
from .._places.shell import SKILL_VARIABLE, Shell
from .._places.traffic import note_traffic
from .._scrub import valid_unicode
from .._threads import in_thread
from .container_files import ContainerFiles
from .endpoint import ToolSpec

_TEXT = {"type": "string"}
_MAX_ARGUMENT_CHARS = 30_000


class ToolRefusal(Exception):
    """A call that failed. The model reads the `reply`.

    It is `rejected` if the tool never ran, because there is none of that name or the arguments do not fit.
    """

    def __init__(self, message: str, *, rejected: bool = False, label: str = "refused") -> None:
        super().__init__(message)
        self.reply = f"{label}: {message}"
        self.rejected = rejected


class Tool(Struct, frozen=True):
    spec: ToolSpec
    run: Callable[[dict[str, Any]], Awaitable[str]]


def toolbox(conversation: Conversation, shell: Shell | None = None) -> dict[str, Tool]:
    """Fresh tools by name, so that mock sequences restart in each session."""
    trial, place = conversation.trial, conversation.place
    answers = MockAnswers(conversation)
    tools = [_mock(mock, answers) for mock in trial.tools]
    skill = trial.skill
    tools += (_offer(each, conversation) for each in _in_seeded_order(trial) if each.model_invocable)
    if skill and trial.mode == "offered":
        conversation.skill_triggered = False
        if not skill.model_invocable:
            conversation.notes.append("the skill was not offered, because it sets `disable-model-invocation`")
    if place:
        tools += _file_tools(ContainerFiles(place, trial) if trial.container else _Files(place.workspace))
        if shell:
            tools.append(_shell_tool(shell, conversation))
        if bundle := readable_files(trial):
            tools += _bundle_tools(bundle, trial.limits.max_file_bytes)
            if trial.scripts and any(map(trial.scripts.interpreter, bundle)):
                tools.append(_script_tool(bundle, place, trial.scripts, conversation))
    return {tool.spec.name: tool for tool in tools}


def readable_files(trial: Trial) -> dict[str, File]:
    """The files of the skill that the agent may read, by path."""
    skill = trial.skill
    if not skill or (trial.mode == "offered" and not skill.model_invocable):
        return {}
    # Through SKILL.md, or a link to it, an offered agent could read the skill without triggering it.
    withheld = {file.digest for file in skill.files if file.path.lower() == "skill.md"}
    return {file.path: file for file in skill.files if file.digest not in withheld}


def _mock(mock: MockTool, answers: MockAnswers) -> Tool:
    async def run(arguments: dict[str, Any]) -> str:
        reply = answers.answer(mock, arguments)
        if isinstance(reply, ToolError):
            raise ToolRefusal(reply.error, rejected=bool(mock.rejection(arguments)), label="error")
        return reply

    return Tool(ToolSpec(mock.name, mock.description, mock.input_schema), run)


def _in_seeded_order(trial: Trial) -> list[SkillSnapshot]:
    """Models favour a position. The order changes with the task and the repetition, and is the same in both arms."""
    seed = f"{trial.id.repeat_index} {trial.prompts[0]} "
    skills = [*trial.rivals, trial.skill] if trial.skill and trial.mode == "offered" else trial.rivals
    return sorted(
        skills, key=lambda skill: hashlib.sha256((seed + skill.name).encode(errors="replace")).digest()
    )


def _offer(skill: SkillSnapshot, conversation: Conversation) -> Tool:
    async def load() -> str:
        conversation.loads.append((conversation.turn, skill.name))
        if skill is conversation.trial.skill:
            conversation.skill_triggered = True
        return instructions(skill, conversation)

    return _built_in(skill.tool_name, listing(skill), load)


class _Files:
    """The workspace, in the shape of `ContainerFiles`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    async def names(self) -> list[str]:
        return await in_thread(lambda: [entry.path for entry in self._workspace.entries()])

    async def read(self, path: str) -> bytes:
        return await in_thread(self._workspace.read, path)

    async def write(self, path: str, content: bytes) -> None:
        await in_thread(self._workspace.write, path, content)


def _file_tools(files: _Files | ContainerFiles) -> Iterator[Tool]:
    async def names() -> str:
        return _lines(await files.names())

    async def read(path: str) -> str:
        return _text(path, await files.read(path))

    async def write(path: str, content: str) -> str:
        await files.write(path, data := valid_unicode(content).encode())
        return f"wrote {path} ({len(data):,} bytes)"

    yield _built_in("list_files", "List the files in the working folder.", names)
    yield _built_in("read_file", "Read a text file from the working folder.", read, "path")
    yield _built_in("write_file", "Create or replace a file in the working folder.", write, "path", "content")


def _bundle_tools(bundle: dict[str, File], max_file_bytes: int) -> Iterator[Tool]:
    async def names() -> str:
        return _lines(bundle)

    async def read(path: str) -> str:
        file = bundle.get(normpath(path))
        if file is None:
            raise ToolRefusal(f"the skill has no file {path!r}; list_skill_files shows what it has")
        if file.size > max_file_bytes:
            raise ToolRefusal(f"{path!r} is {file.size:,} bytes, over max_file_bytes ({max_file_bytes:,})")
        return _text(path, file.content or b"")

    yield _built_in("list_skill_files", "List the files that come with the skill.", names)
    yield _built_in("read_skill_file", "Read a text file that comes with the skill.", read, "path")


def _script_tool(
    bundle: dict[str, File], place: Place, rules: ScriptRules, conversation: Conversation
) -> Tool:
    scripts = [path for path in bundle if rules.interpreter(path)]

    async def run(arguments: dict[str, Any]) -> str:
        path, args = arguments.get("path"), arguments.get("args") or []
        if not isinstance(path, str) or normpath(path) not in scripts:
            raise ToolRefusal(
                f"{path!r} is not a script of this skill; the scripts are: {', '.join(scripts)}"
            )
        if not isinstance(args, list) or not all(isinstance(arg, str) and "\0" not in arg for arg in args):
            raise ToolRefusal("args must be a list of texts", rejected=True)
        if sum(map(len, args)) > _MAX_ARGUMENT_CHARS:
            raise ToolRefusal(f"args may hold {_MAX_ARGUMENT_CHARS:,} characters; put long input in a file")
        done = await run_bundled(normpath(path), args, bundle.values(), place, conversation.trial)
        note_traffic(conversation, done.traffic)
        return _describe(done, rules)

    schema = {
        "type": "object",
        "properties": {"path": _TEXT, "args": {"type": "array", "items": _TEXT}},
        "required": ["path"],
        "additionalProperties": False,
    }
    return Tool(ToolSpec("run_script", "Run one of the skill's scripts in the working folder.", schema), run)


def _shell_tool(shell: Shell, conversation: Conversation) -> Tool:
    async def run(arguments: dict[str, Any]) -> str:
        command, rules = arguments.get("command"), conversation.trial.scripts
        assert rules
        if not isinstance(command, str) or "\0" in command:
            raise ToolRefusal("bash needs command as text", rejected=True)
        if len(command) > _MAX_ARGUMENT_CHARS:
            raise ToolRefusal(
                f"a command may have {_MAX_ARGUMENT_CHARS:,} characters; put long text in a file"
            )
        done = await shell.run(valid_unicode(command))
        note_traffic(conversation, done.traffic)
        return _describe(done, rules)

    description = (
        "Run a bash command. Each starts afresh in the working folder. "
        f"The files that come with a skill, if any, are in ${SKILL_VARIABLE}."
    )
    return Tool(ToolSpec(SHELL_TOOL, description, _texts_schema(["command"])), run)


def _describe(done: Completed, rules: ScriptRules) -> str:
    stopped = f"stopped at script_timeout_seconds ({rules.timeout_seconds:g})"
    lines = [stopped if done.timed_out else f"exit code: {done.exit_code}"]
    for name, kept, dropped in (
        ("stdout", done.stdout, done.stdout_dropped),
        ("stderr", done.stderr, done.stderr_dropped),
    ):
        lines += [f"{name}:", kept.decode(errors="replace")]
        if dropped:
            lines.append(
                f"[{dropped:,} more bytes cut at max_script_output_bytes ({rules.max_output_bytes:,})]"
            )
    return "\n".join(lines)


def _built_in(name: str, description: str, function: Callable[..., Awaitable[str]], *parameters: str) -> Tool:
    """A tool whose parameters are all required text."""

    async def run(arguments: dict[str, Any]) -> str:
        if missing := [key for key in parameters if not isinstance(arguments.get(key), str)]:
            raise ToolRefusal(f"{name} needs {' and '.join(missing)} as text", rejected=True)
        try:
            return await function(*(arguments[key] for key in parameters))
        except Refused as refusal:
            raise ToolRefusal(str(refusal)) from refusal

    return Tool(ToolSpec(name, description, _texts_schema(parameters)), run)


def _texts_schema(parameters: Sequence[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict.fromkeys(parameters, _TEXT),
        "required": list(parameters),
        "additionalProperties": False,
    }


def _lines(paths: Iterable[str]) -> str:
    return valid_unicode("\n".join(sorted(paths))) or "(no files)"


def _text(path: str, content: bytes) -> str:
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise ToolRefusal(f"{path!r} is not UTF-8 text ({len(content):,} bytes)") from None

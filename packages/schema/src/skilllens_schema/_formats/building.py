"""The assertions that other tools' graders come down to. Those tools match text as it is, without look-alikes."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .._checks.actions import Step
from .._model.case import Assertion, Budget, Case, Criterion, FileTarget, Rubric, ScriptCheck, SeedFile, Turn
from .._parsing.tree import Node
from .._parsing.validity import pattern_problem
from .foreign import ForeignReader, as_prose, listed

Check = Assertion | Criterion | ScriptCheck | Budget

NOT_BLANK = Assertion("regex", r"\S", source="last-message", text="The reply is not empty")
REPLY_FILE, TRANSCRIPT_FILE = '"$SKILL_LENS_REPLY"', '"$SKILL_LENS_TRANSCRIPT"'
_NO_SCRIPTS = "it runs a command; read it, then add --allow-scripts"


def text_check(kind: str, value: str, *, ignore_case: bool = False, **fields: Any) -> Assertion:
    """By default it is about the last message alone."""
    options = {"exact": True} | ({"ignore_case": True} if ignore_case else {})
    if "file" not in fields:
        fields.setdefault("source", "last-message")
    return Assertion(kind, value, options, **fields)


def phrases(reader: ForeignReader, node: Node | None) -> list[str]:
    return [reader.sought(each, "a text to look for") for each in listed(node)]


def translated(
    reader: ForeignReader, node: Node, translate: Callable[[str], str], text: str | None = None
) -> str:
    """The pattern at `node`, or in `text`. One that has no like in Python errors its case."""
    written = reader.sought(node, "a pattern") if text is None else text
    pattern = translate(written)
    if problem := pattern_problem(pattern):
        reader.unusable(node, "bad-regex", f"{written[:80]!r} is {problem[0]}")
    return pattern


def all_of(parts: Iterable[Assertion]) -> Assertion:
    return _group("all-of", tuple(parts))


def any_of(parts: Iterable[Assertion]) -> Assertion:
    return _group("any-of", tuple(parts))


def _group(kind: str, parts: tuple[Assertion, ...]) -> Assertion:
    return parts[0] if len(parts) == 1 else Assertion(kind, options={"assertions": parts})


def negation(assertion: Assertion) -> Assertion:
    return replace(assertion, negated=not assertion.negated)


def file_exists(glob: str) -> Assertion:
    return Assertion("file-exists", glob, {"or_seeded": True})


def any_file(glob: str) -> FileTarget:
    return FileTarget((glob,), glob=True, any=True)


def at_most_calls(most: int) -> Assertion:
    return Assertion("did", options={"min": 0, "max": most})


def tool_named(name: str) -> Step:
    return Step(tool=f"(?i)^{re.escape(name)}$")


def tools_used(reader: ForeignReader, required: Node | None, forbidden: Node | None) -> list[Assertion]:
    return [
        *(Assertion("tool-used", name) for name in phrases(reader, required)),
        *(Assertion("tool-used", name, negated=True) for name in phrases(reader, forbidden)),
    ]


def skill_used(name: str) -> Assertion:
    """Without the prefix that names its plugin."""
    return Assertion("skill-used", name.rpartition(":")[2])


def command_check(
    command: str, exit_code: int | None = 0, *, stdout: Sequence[str] = (), stderr: Sequence[str] = ()
) -> ScriptCheck:
    """A command that must end so. `stdout` and `stderr` hold arguments for grep, each of which must find something."""
    tests = [f'[ "$code" = {exit_code} ]'] if exit_code is not None else []
    for name, searches in (("out", stdout), ("err", stderr)):
        tests += [f'grep -q {search} "$TMPDIR/{name}"' for search in searches]
    lines = (
        f'(\n{command}\n) >"$TMPDIR/out" 2>"$TMPDIR/err"; code=$?',
        'cat "$TMPDIR/out"; cat "$TMPDIR/err" >&2',
        # A command that is missing says nothing of the skill.
        f'[ "$code" = 127 ] && [ {exit_code or 0} != 127 ] && exit 127',
        f"{' && '.join(tests) or 'true'} || exit 1",
    )
    return ScriptCheck(run="\n".join(lines))


def grep_for(node: Node | None, options: str) -> list[str]:
    return [f"{options} -e {shlex.quote(as_prose(each))}" for each in listed(node)]


def with_checks(case: Case, checks: Iterable[Check], rubric: Rubric | None = None) -> Case:
    """`rubric` says what the judge is shown. Of two limits on one thing, the lower holds."""
    checks = list(checks)
    criteria = tuple(each for each in checks if isinstance(each, Criterion))
    budgets = [each for each in checks if isinstance(each, Budget)]
    limits = {
        name: min(given)
        for name in Budget.__struct_fields__
        if (given := [getattr(each, name) for each in budgets if getattr(each, name) is not None])
    }
    return replace(
        case,
        assertions=tuple(each for each in checks if isinstance(each, Assertion)),
        scripts=tuple(each for each in checks if isinstance(each, ScriptCheck)),
        judge=replace(rubric or Rubric((), transcript=True, produced=True), criteria=criteria)
        if criteria
        else None,
        budget=Budget(**limits) if limits else None,
    )


def finish(reader: ForeignReader, node: Node, case: Case) -> None:
    """In these formats few cases run a command, so the lack of consent errors those and does not stop the others."""
    if not case.prompts[0].strip():
        reader.unusable(node, "blank", "the case has no prompt")
    if case.runs_commands and not reader.shared.config.allow_scripts:
        reader.set_aside(_NO_SCRIPTS)
    # They are written for agents that have a shell.
    reader.finish(node, case if case.workspace is None else replace(case, shell="auto"))


def with_turns(case: Case, messages: Sequence[str], checks: Mapping[int, Sequence[Check]]) -> Case:
    """`checks` has those that see one turn alone, by its position."""
    if len(messages) < 2 and not checks:
        return replace(case, prompts=tuple(messages) or case.prompts)
    turns = []
    for position, message in enumerate(messages):
        own = with_checks(case, checks.get(position, ()), Rubric((), transcript=True))
        turns.append(Turn(message, own.assertions, judge=own.judge))
    return replace(case, prompts=(messages[0],), turns=tuple(turns))


def sees_only_a_turn(check: Check) -> bool:
    """Files, commands and budgets are of the whole trial."""
    if not isinstance(check, Assertion):
        return isinstance(check, Criterion)
    parts = check.options.get("assertions", ())
    return not check.file and check.kind != "file-exists" and all(map(sees_only_a_turn, parts))


def one_after_another(commands: Iterable[str]) -> str:
    """As a `setup`. Each has a shell of its own, so its `cd` does not reach the next."""
    return "\n".join(f"bash -c {shlex.quote(command)}" for command in commands)


def script_as_setup(reader: ForeignReader, node: Node, path: Path) -> str:
    return one_after_another([reader.content_of(node, path)])


def beside(reader: ForeignReader, names: Iterable[str]) -> tuple[str, ...]:
    """Those of `names` that are other skills of the repository."""
    own = reader.skill.own_name if reader.skill else ""
    return tuple(dict.fromkeys(name for name in names if name != own and reader.ties.knows(name)))


def load_of(skill_name: str) -> Step:
    return Step(action="skill", matches=f"(^|:){re.escape(skill_name)}$")


def program_check(
    reader: ForeignReader, words: Sequence[str], homes: Sequence[Path], before: str = "", after: str = ""
) -> ScriptCheck:
    """A command in which a word may name a file of the suite's. Such files join the workspace once the agent is done."""
    files: list[SeedFile] = []
    line = []
    for word in words:
        found = next((home / word for home in homes if os.path.isfile(home / word)), None)
        if found and not Path(word).is_absolute():
            place = f".graders/{found.name}"
            files += (replace(file, executable=True) for file in reader.copy(Node("", 0, 0), found, place))
            reader.private.append(found)
            word = f"./{place}"
        line.append(word)
    return ScriptCheck(run=f"{before} {shlex.join(line)} {after}".strip(), files=tuple(files))

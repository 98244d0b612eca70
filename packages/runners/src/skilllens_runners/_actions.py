"""What a tool call does, in words that are the same for every agent."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from skilllens_records import ToolCall, Trial
from skilllens_schema import Action

_PATHS = ("file_path", "filePath", "path", "paths", "notebook_path", "absolute_path", "include", "changes")
# Each action's tools, in lower case, and the arguments that may hold its subject.
_ACTIONS: dict[Action, tuple[str, tuple[str, ...]]] = {
    "shell": (
        "bash shell powershell monitor command_execution run_shell_command exec_command execute run_script",
        ("command", "cmd"),
    ),
    "read": ("read view read_file read_many_files read_skill_file", _PATHS),
    "write": (
        "write edit multiedit notebookedit create replace write_file file_change apply_patch move delete",
        _PATHS,
    ),
    "search": (
        "grep glob rg find ls search grep_search search_file_content list_directory list_files list_skill_files",
        ("pattern", "query", "path", "dir_path"),
    ),
    "web": ("webfetch websearch web_fetch web_search google_web_search fetch", ("url", "query", "prompt")),
    "ask": ("askuserquestion ask_user question request_user_input", ("question", "questions")),
    "skill": ("skill activate_skill", ("skill", "name", "command")),
    "delegate": (
        "task agent spawn_agent invoke_agent delegate_to_agent",
        ("subagent_type", "agent_name", "description", "prompt"),
    ),
}
_ACTION_OF = {name: action for action, (names, _) in _ACTIONS.items() for name in names.split()}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add File|Update File|Move to|Delete File): *(.+?)\s*$", re.MULTILINE)
_SHELL = re.compile(r"(?:.*/)?(?:ba|z|da)?sh")


def with_action(call: ToolCall, trial: Trial, kind: str = "") -> ToolCall:
    """`call` with its action and subjects. `kind` is the agent's own word for a tool whose name we may not know."""
    if any(mock.name == call.name for mock in trial.tools):
        return call
    for skill in (trial.skill, *trial.rivals):
        if skill and not trial.runner.product and call.name == skill.tool_name and not call.arguments:
            return replace(call, action="skill", subjects=(skill.name,))
    if not (action := action_of(call.name) or _ACTION_OF.get(kind)):
        return call
    # Of a command that only reads or searches, Codex's ACP adapter tells that and hides the command.
    if action == "shell" and kind in ("read", "search") and "command" not in call.arguments:
        action = "read" if kind == "read" and "path" in call.arguments else "search"
    return replace(call, action=action, subjects=tuple(dict.fromkeys(_subjects(call, action))))


def action_of(tool_name: str) -> Action | None:
    return _ACTION_OF.get(tool_name.lower())


def _subjects(call: ToolCall, action: Action) -> Iterator[str]:
    arguments = call.arguments
    if call.name == "run_script":
        yield " ".join(_texts([arguments.get("path"), arguments.get("args")]))
    elif action == "shell":
        yield from (_unwrapped(arguments[key]) for key in _ACTIONS[action][1] if key in arguments)
    else:
        yield from _texts([arguments.get(key) for key in _ACTIONS[action][1]])
    if action == "write":
        patches = _texts([arguments.get(key) for key in ("patchText", "patch", "input")])
        yield from (path for patch in patches for path in _PATCHED_FILE.findall(patch))


def _texts(value: Any) -> Iterator[str]:
    """Of a mapping, only the path or the question. Codex's ACP adapter keys its changes by path."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for each in value for text in _texts(each))
    elif isinstance(value, Mapping):
        yield from _texts(value.get("path") or value.get("question") or list(value))


def _unwrapped(command: Any) -> str:
    """Codex gives `/bin/bash -lc 'COMMAND'`, and a pattern may be anchored at the start of the command itself."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(_texts(command))
    except ValueError:
        words = []
    if len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1] in ("-c", "-lc"):
        return words[2]
    return command if isinstance(command, str) else shlex.join(words)

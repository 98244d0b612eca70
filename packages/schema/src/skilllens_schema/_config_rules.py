"""What a setting's type cannot say about it. Each rule gives the fix for a wrong value."""

import json
import math
import re
import string
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from ._config import RunnerConfig
from ._hosts import HOST_ADVICE, is_host

_OWN_VARIABLES = re.compile(r"HOME|USERPROFILE|TMPDIR|XDG_\w+_HOME|CODEX_HOME|COPILOT_HOME|CLAUDE_CONFIG_DIR")


def value_problem(key: str, value: Any) -> str | None:
    """What is wrong with a value that has the right type."""
    if isinstance(value, float) and not math.isfinite(value):
        return "must be finite"
    if _holds_nul(value):
        return "must not hold a NUL character"
    return _RULES[key](value) if key in _RULES else None


def _holds_nul(value: Any) -> bool:
    if isinstance(value, dict | tuple):
        return any(map(_holds_nul, value.items() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\0" in value


def _named(value: str) -> str | None:
    return None if value.strip() else "must not be blank"


def _runners(value: str | tuple[str, ...]) -> str | None:
    names = [value] if isinstance(value, str) else value
    if not names or not all(name.strip() for name in names):
        return "must name a runner"
    return "names a runner twice" if len(set(names)) < len(names) else None


def _url(value: str) -> str | None:
    # The value is never quoted back, since it may hold a password.
    try:
        parts = urlsplit(value)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return "is not a valid URL"
    if value and (not sound or re.search(r"\s", value)):
        return "must start with http:// or https:// and a host, like http://localhost:11434/v1"
    return "must hold no credentials; keep the key in the environment" if "@" in parts.netloc else None


def _scheduler(value: str) -> str | None:
    kind, _, count = value.partition(":")
    if kind == "local":
        sound = count.isascii() and count.isdecimal() and len(count) < 3 and int(count) > 0
        return None if sound else "must give from 1 to 99 workers, like local:4"
    is_address = re.fullmatch(r"(\w+://)?[^\s/@]+:[0-9]{1,5}/?", value)
    return None if is_address or not value else "must be an address like tcp://host:8786, or local:N"


def _interpreters(value: dict[str, tuple[str, ...]]) -> str | None:
    sound = all(suffix.strip(". ") and command and all(command) for suffix, command in value.items())
    return None if sound else 'needs a file suffix and a command in each entry, like py = ["python3"]'


def _paths(value: tuple[str, ...]) -> str | None:
    return None if all(path.strip() for path in value) else "must not hold a blank path"


def _hosts(value: tuple[str, ...]) -> str | None:
    return next((f"cannot take {host!r}; {HOST_ADVICE}" for host in value if not is_host(host)), None)


def _json(value: dict[str, Any]) -> str | None:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return "must hold only what JSON can: no date, time, inf or nan"
    return None


_RULES: dict[str, Callable[[Any], str | None]] = {
    "default_runner": _runners,
    "model": _named,
    "judge": _named,
    "allow_hosts": _hosts,
    "base_url": _url,
    "judge_base_url": _url,
    "extra_body": _json,
    "sandbox_readable": _paths,
    "scheduler": _scheduler,
    "script_interpreters": _interpreters,
}


def runner_problems(name: str, table: RunnerConfig) -> Iterator[tuple[str, str]]:
    """Each wrong key of a `[runners.NAME]` table, and what is wrong with it."""
    command = table.command
    if table.protocol:
        if not command or "{prompt}" in command:
            yield "command", "must start the agent, without {prompt}: the protocol carries the prompt"
    elif command is not None and (command.count("{prompt}") != 1 or command[0] == "{prompt}"):
        yield "command", "must hold {prompt} as exactly one element, and not the first"
    if any("{prompt}" in argument for argument in table.args):
        yield "args", "must not hold {prompt}; put it in `command`"
    for variable in table.pass_env or ():
        if _OWN_VARIABLES.fullmatch(variable) or not variable.isidentifier():
            yield (
                "pass_env",
                f"cannot pass {variable!r}; give names of variables, apart from HOME and its kin",
            )
    if not all(map(_stays_inside, table.home_files)):
        yield "home_files", "must have relative paths inside the home folder as its keys"
    yield from _delivery_problems(name, table)


def _stays_inside(path: str) -> bool:
    folder = PurePosixPath(path)
    return bool(folder.parts) and not folder.is_absolute() and ".." not in folder.parts


def _delivery_problems(name: str, table: RunnerConfig) -> Iterator[tuple[str, str]]:
    for key in ("skills_dir", "invoke"):
        if getattr(table, key) is not None and name != "cli" and not table.protocol:
            yield key, "is read only under [runners.cli] and for ACP agents"
    if table.skills_dir is not None and not _stays_inside(table.skills_dir):
        yield "skills_dir", "must be a relative folder inside the workspace"
    if table.invoke is not None and not {"task"} <= _placeholders(table.invoke) <= {"task", "name"}:
        yield "invoke", "must use {task}, and may use {name}"


def _placeholders(template: str) -> set[str]:
    try:
        return {field for _, field, _, _ in string.Formatter().parse(template) if field is not None}
    except ValueError:
        return set()

"""What is wrong with a `[runners.NAME]` table as a whole."""

import string
from collections.abc import Iterator
from pathlib import PurePosixPath

from .rules import variables
from .table import RunnerConfig


def runner_problems(name: str, table: RunnerConfig) -> Iterator[tuple[str, str]]:
    """Each wrong key of a `[runners.NAME]` table, and what is wrong with it."""
    command = table.command
    if table.protocol and table.plugin:
        yield "plugin", "cannot go with `protocol`"
    if table.protocol:
        if not command or "{prompt}" in command:
            yield "command", "must start the agent, without {prompt}: the protocol carries the prompt"
    elif command is not None and (command.count("{prompt}") != 1 or command[0] == "{prompt}"):
        yield "command", "must hold {prompt} as exactly one element, and not the first"
    if any("{prompt}" in argument for argument in table.args):
        yield "args", "must not hold {prompt}; put it in `command`"
    if problem := variables(table.pass_env or ()):
        yield "pass_env", problem
    if not all(map(_stays_inside, table.home_files)):
        yield "home_files", "must have relative paths inside the home folder as its keys"
    yield from _delivery_problems(name, table)


def _stays_inside(path: str) -> bool:
    folder = PurePosixPath(path)
    return bool(folder.parts) and not folder.is_absolute() and ".." not in folder.parts


def _delivery_problems(name: str, table: RunnerConfig) -> Iterator[tuple[str, str]]:
    for key in ("skills_dir", "invoke"):
        if getattr(table, key) is not None and (table.plugin or name) != "cli" and not table.protocol:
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

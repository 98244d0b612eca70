"""A corpus of tasks in the layout of SkillsBench, as routing cases."""

import os
import tomllib
import warnings
from pathlib import Path
from typing import Any

from skilllens_schema import UserError

from ._files import read_text
from ._routing import RoutingCase


def import_tasks(corpus: Path, skill: str, *, fuzzy: bool = False) -> tuple[list[RoutingCase], int]:
    """A case for each task that is meant for `skill`, and how many tasks there are. Raises `UserError`."""
    folders = sorted(path.parent for path in corpus.glob("tasks/*/instruction.md"))
    tasks = [(folder, query) for folder in folders if (query := _instruction(folder))]
    if not tasks:
        raise UserError(
            f"{corpus} holds no task: each is a folder in tasks/ with an instruction.md that is not blank"
        )
    queries = dict.fromkeys(query for folder, query in tasks if _is_for(folder, skill, fuzzy))
    return [RoutingCase(query=query, should_trigger=True) for query in queries], len(tasks)


def _instruction(folder: Path) -> str:
    try:
        return read_text(folder / "instruction.md").strip()
    except UserError as error:
        warnings.warn(f"a task was left out: {error}", stacklevel=2)
        return ""


def _is_for(folder: Path, skill: str, fuzzy: bool) -> bool:
    path = folder / "task.toml"
    tables = _tables(path) if os.path.lexists(path) else []
    expected = [
        *_field(path, tables, "expected_skill"),
        *(each.name for each in folder.glob("environment/skills/*/")),
    ]
    if not fuzzy:
        return skill in expected
    labels = [*expected, *(_field(path, tables, "category") or ["general"]), *_field(path, tables, "tags")]
    return any(skill.lower() in label.lower() or label.lower() in skill.lower() for label in labels)


def _tables(path: Path) -> list[dict[str, Any]]:
    try:
        top = tomllib.loads(read_text(path))
    except (UserError, tomllib.TOMLDecodeError, RecursionError) as error:
        warnings.warn(f"{path} is ignored: {error}", stacklevel=2)
        return []
    return [top, *([top["metadata"]] if isinstance(top.get("metadata"), dict) else [])]


def _field(path: Path, tables: list[dict[str, Any]], key: str) -> list[str]:
    """The first well-formed value, as its texts that are not blank."""
    for value in (table[key] for table in tables if key in table):
        items = value if key == "tags" else [value]
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            return [item.strip() for item in items if item.strip()]
        warnings.warn(
            f"{path}: `{key}` is ignored: it must be {'a list of texts' if key == 'tags' else 'text'}",
            stacklevel=2,
        )
    return []

"""Finding skills, and each skill's eval files."""

import os
from collections.abc import Iterator
from pathlib import Path

from ._diagnostics import Diagnostic, Location, UserError
from ._formats import skillmaker

SKILL_FILE = "SKILL.md"
_NEVER_SEARCHED = {".git", "node_modules", ".venv", ".skill-lens"}
_EDITOR_FILES = ("._", ".#")
_EVAL_FOLDERS = {"evals", "eval"}


def skill_files(path: Path) -> Iterator[Path]:
    """Each `SKILL.md` at or below `path`. A skill's own folder stands for that skill alone."""
    if os.path.isfile(path):
        if path.name != SKILL_FILE:
            raise UserError(
                f"{path} is not a {SKILL_FILE}; name the skill's folder, and an eval file with --evals"
            )
        yield path
    elif os.path.lexists(path / SKILL_FILE):
        yield path / SKILL_FILE
    else:
        yield from _search(path)


def _search(root: Path) -> Iterator[Path]:
    seen: set[str] = set()
    folders, links = [root], list[Path]()
    # Links come last, so that a skill is known by its real place where it has one.
    while folders or links:
        folder = (folders or links).pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        entries = _entries(folder)
        if any(entry.name.endswith(".json") for entry in entries) and (
            inside := skillmaker.skill_folder(folder)
        ):
            yield inside / SKILL_FILE
            continue
        is_skill = any(entry.name == SKILL_FILE and not os.path.isdir(entry) for entry in entries)
        if is_skill:
            yield folder / SKILL_FILE
        for entry in reversed(entries):
            skipped = entry.name in _NEVER_SEARCHED or (is_skill and entry.name in _EVAL_FOLDERS)
            if not skipped and os.path.isdir(entry):
                (links if entry.is_symlink() else folders).append(folder / entry.name)


def eval_files(folder: Path, problems: list[Diagnostic]) -> list[Path]:
    """The files that hold the cases of the skill in `folder`."""
    beside = [
        folder / entry.name for entry in _entries(folder) if entry.name.endswith((".eval.yaml", ".eval.yml"))
    ]
    has_folder = os.path.isdir(folder / "evals")
    for path in beside:
        if has_folder:
            problems.append(_unread(path, "the `evals` folder hides it", "move it there"))
        elif path.suffix == ".yml":
            problems.append(_unread(path, "it does not end in .eval.yaml", "rename it"))
    return suites_in(folder / "evals") if has_folder else [path for path in beside if path.suffix == ".yaml"]


def suites_in(path: Path) -> list[Path]:
    """The file, or the eval files directly in the folder."""
    if not os.path.isdir(path):
        return [path]
    names = (entry.name for entry in _entries(path) if not entry.name.startswith(_EDITOR_FILES))
    return [path / name for name in names if name.endswith((".yaml", ".yml")) or name == "evals.json"]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        raise UserError(f"{folder} cannot be searched: {error.strerror}") from error


def _unread(path: Path, reason: str, suggestion: str) -> Diagnostic:
    return Diagnostic(
        Location(str(path)), "unread-suite", f"this file is not read: {reason}", suggestion, "warning"
    )

"""One walk over a folder, which finds its skills and all that may hold cases."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._diagnostics import UserError
from .._formats import skillmaker
from .._formats.table import folder_format
from .places import DATA_SUFFIXES, EDITOR_FILES, SKILL_FILE, is_eval_folder, is_named_like_a_suite

_NEVER_SEARCHED = {
    ".git",
    "node_modules",
    ".venv",
    ".skill-lens",
    "__pycache__",
    "site-packages",
    ".tox",
    ".cache",
    ".worktrees",
}
# Below a folder of evals or tests, these hold what the agent is given, or what a past run made.
_FIXTURES = {"fixtures", "fixture", "testdata"}
_TEST_DATA = {*_FIXTURES, "files", "inputs", "mocks", "results", "outputs", "runs"}
# In a skill, these hold what it hands out, which may be a skill or a suite to fill in.
_HANDED_OUT = {"assets", "references", "templates"}
_ITERATION = re.compile(r"iteration-[0-9]+|skill-snapshot")


class Survey(NamedTuple):
    skill_files: list[Path]
    suites: list[Path]
    """Files and case folders that may hold cases. Only their content can tell."""


class _Folder(NamedTuple):
    path: Path
    real: str
    in_evals: bool = False
    in_tests: bool = False
    holds_copies: bool = False
    """A `SKILL.md` here is a fixture or a snapshot."""
    is_handed_out: bool = False


def survey(root: Path, *, skipping: Collection[str] = (), asked: bool = True) -> Survey:
    """What lies at and below `root`, apart from the real paths in `skipping`.

    Where the user has not `asked`, no link is followed, and a folder that cannot be read is passed over.
    """
    found, seen = Survey([], []), set(skipping)
    folders = [_Folder(root, os.path.realpath(root), is_eval_folder(root.absolute().name))]
    links: list[_Folder] = []
    # Links come last, so that a skill is known by its real place where it has one.
    while folders or links:
        if (folder := (folders or links).pop()).real in seen:
            continue
        seen.add(folder.real)
        try:
            with os.scandir(folder.path) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            if asked:
                raise UserError(f"{folder.path} cannot be searched: {error.strerror}") from error
            continue
        for child, is_link in reversed(list(_look_at(folder, entries, found))):
            if asked or not is_link:
                (links if is_link else folders).append(child)
    return found


def _look_at(
    folder: _Folder, entries: list[os.DirEntry[str]], found: Survey
) -> Iterator[tuple[_Folder, bool]]:
    """Note what the folder holds, and give the folders to look at next, each with whether it is a link."""
    names = {entry.name for entry in entries}
    if not names.isdisjoint(("skill.json", "bundle.json")) and (
        inside := skillmaker.skill_folder(folder.path)
    ):
        found.skill_files.append(inside / SKILL_FILE)
        return
    is_skill = SKILL_FILE in names and not folder.holds_copies and not os.path.isdir(folder.path / SKILL_FILE)
    if is_skill:
        found.skill_files.append(folder.path / SKILL_FILE)
    elif "pyvenv.cfg" in names:
        return
    elif ".git" not in names and (case_format := folder_format(names)):
        found.suites.append(folder.path)
        entries = [entry for entry in entries if entry.name == case_format.skills_in]
    for entry in entries:
        if not _is_folder(entry):
            if _may_hold_cases(entry.name, folder):
                found.suites.append(folder.path / entry.name)
        elif child := _child(folder, entry, names, is_skill):
            yield child, entry.is_symlink()


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _may_hold_cases(name: str, folder: _Folder) -> bool:
    if not name.endswith(DATA_SUFFIXES) or name.startswith(EDITOR_FILES):
        return False
    return folder.in_evals or is_named_like_a_suite(name)


def _child(folder: _Folder, entry: os.DirEntry[str], siblings: set[str], in_skill: bool) -> _Folder | None:
    name = entry.name
    if name in _NEVER_SEARCHED or (folder.real.endswith("-workspace") and _ITERATION.fullmatch(name)):
        return None
    if (folder.path.name, name) == (".claude", "worktrees") or (
        folder.is_handed_out and name.startswith("template")
    ):
        return None
    is_test_data = (folder.in_evals or folder.in_tests) and name in _TEST_DATA
    if is_test_data and (name in _FIXTURES or not os.path.lexists(Path(entry.path, SKILL_FILE))):
        return None
    if in_skill and name == "templates" and ".git" not in siblings:
        return None
    is_workspace = name.endswith("-workspace") and name.removesuffix("-workspace") in siblings
    return _Folder(
        folder.path / name,
        os.path.realpath(entry) if entry.is_symlink() else f"{folder.real}/{name}",
        in_evals=folder.in_evals or is_eval_folder(name),
        in_tests=folder.in_tests or name in ("tests", "test"),
        holds_copies=folder.holds_copies
        or (in_skill and name in ("evals", "eval"))
        or (in_skill and name in _HANDED_OUT and ".git" not in siblings)
        or (folder.in_evals and name == "data")
        or (is_workspace and _holds_iterations(entry.path)),
        is_handed_out=in_skill and name in _HANDED_OUT,
    )


def _holds_iterations(folder: str) -> bool:
    """Unlike a product's name, such as `google-workspace`."""
    with suppress(OSError):
        return any(_ITERATION.fullmatch(name) or "snapshot" in name for name in os.listdir(folder))  # noqa: PTH208
    return False

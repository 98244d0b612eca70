"""Finding skills, and each skill's eval files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._diagnostics import Diagnostic, Location, UserError
from .._formats import skillmaker
from .._formats.plugin_eval import is_case_folder
from .._model.suite import Skill

SKILL_FILE = "SKILL.md"
_NEVER_SEARCHED = {".git", "node_modules", ".venv", ".skill-lens"}
_EDITOR_FILES = ("._", ".#")
_FOREIGN_BESIDE = re.compile(
    r"eval\.ya?ml|(evals|eval[-_](queries|cases|set)|.*trigger[-_](evals?|queries|cases)|.*_skillsbench_eval)\.json"
)
_NO_CASES = {"results", "mocks", "files", "fixtures", *_NEVER_SEARCHED}
_ITERATION = re.compile(r"iteration-[0-9]+")
_LEVELS_ABOVE = 3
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
            # An iteration holds copies of the files that its agents were given or made.
            skipped |= real.endswith("-workspace") and bool(_ITERATION.fullmatch(entry.name))
            if not skipped and os.path.isdir(entry):
                (links if entry.is_symlink() else folders).append(folder / entry.name)


def eval_files(folder: Path, problems: list[Diagnostic]) -> list[Path]:
    """The files that may hold cases of the skill in `folder`."""
    names = [entry.name for entry in _entries(folder) if not entry.name.startswith(_EDITOR_FILES)]
    beside = [folder / name for name in names if name.endswith((".eval.yaml", ".eval.yml"))]
    has_folder = os.path.isdir(folder / "evals")
    for path in beside:
        if has_folder:
            problems.append(_unread(path, "the `evals` folder hides it", "move it there"))
        elif path.suffix == ".yml":
            problems.append(_unread(path, "it does not end in .eval.yaml", "rename it"))
    native = (
        suites_in(folder / "evals") if has_folder else [path for path in beside if path.suffix == ".yaml"]
    )
    foreign = [folder / name for name in names if _FOREIGN_BESIDE.fullmatch(name)]
    if "eval" in names:
        foreign += [
            path
            for path in suites_in(folder / "eval")
            if path.name == "eval.yaml" or _FOREIGN_BESIDE.fullmatch(path.name)
        ]
    return native + foreign


def suites_in(path: Path) -> list[Path]:
    """The file, or the files directly in the folder that may be suites."""
    if not os.path.isdir(path):
        return [path]
    if is_case_folder(path):
        return []
    names = (entry.name for entry in _entries(path) if not entry.name.startswith(_EDITOR_FILES))
    return [path / name for name in names if name.endswith((".yaml", ".yml", ".json", ".jsonl"))]


def case_folders(folder: Path, depth: int = 3) -> Iterator[Path]:
    """The cases of `claude plugin eval` at or below a folder."""
    if not os.path.isdir(folder):
        return
    if is_case_folder(folder):
        yield folder
    elif depth:
        for entry in _entries(folder):
            if entry.name not in _NO_CASES:
                yield from case_folders(folder / entry.name, depth - 1)


def outer_files(skill: Skill) -> Iterator[Path]:
    """Files that a repository keeps apart from the skill: `evals/<skill>/*`, `evals/*.json` and `eval.yaml`."""
    here = Path(os.path.abspath(skill.folder))
    for levels, above in enumerate(here.parents[:_LEVELS_ABOVE], 1):
        if os.path.exists(
            here.parents[levels - 2] / ".git" if levels > 1 else here / ".git"
        ) or os.path.exists(above / SKILL_FILE):
            return
        shown = Path(os.path.normpath(skill.folder / ("../" * levels)))
        if os.path.isfile(above / "eval.yaml"):
            yield shown / "eval.yaml"
        if os.path.isdir(above / "evals") and not here.is_relative_to(above / "evals"):
            yield from (path for path in suites_in(shown / "evals") if path.suffix == ".json")
            for name in dict.fromkeys((here.name, skill.name)):
                if (
                    name.isprintable()
                    and Path(name).name == name != ".."
                    and os.path.isdir(above / "evals" / name)
                ):
                    yield from suites_in(shown / "evals" / name)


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

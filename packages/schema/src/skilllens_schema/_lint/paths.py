"""Linting skills on disk, starting from any of their files."""

import codecs
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from .._config.file import CONFIG_FILE
from .._config.table import Config
from .._diagnostics import Diagnostic, InvalidInput, Location, UserError
from .._formats import recognise
from .._loading.cases import CaseLoader
from .._loading.discovery import SKILL_FILE, skill_files
from .._loading.lfs import FETCH_LFS, is_lfs_pointer
from .._loading.load import AnyPath, _distinct, as_paths
from .._model.suite import Skill
from .._parsing.extent import with_ends
from .._parsing.reader import collecting
from .._parsing.text import read_text
from .cases import weaknesses
from .skill import byte_order_mark
from .text import in_order, is_library, lint_text, owner_of, skill_or_stand_in

_DATA_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl")
_NOT_SHIPPED = ("evals", "eval", ".git", ".venv", "node_modules", ".skill-lens")


def lint_paths(paths: AnyPath | Iterable[AnyPath], config: Config | None = None) -> tuple[Diagnostic, ...]:
    """Every problem in the skills at `paths`. Any file inside a skill stands for that skill.

    Raises `UserError` if a path does not exist or cannot be searched.
    """
    problems: list[Diagnostic] = []
    files: dict[Path, Path] = {}
    for path in as_paths(paths):
        for file in _skills_at(path, problems):
            files.setdefault(file.parent.resolve(), file)
    loader = CaseLoader(problems, config.formats, config.pass_rule) if config else CaseLoader(problems)
    _distinct([_lint_skill(file, loader, problems) for file in files.values()], problems)
    by_file: dict[str, list[Diagnostic]] = defaultdict(list)
    for each in problems:
        # A shared library is reached by a different way from each skill.
        name = os.path.normpath(each.location.path)
        by_file[name].append(replace(each, location=replace(each.location, path=name)))
    return in_order(
        each for name, found in by_file.items() for each in with_ends(found, _text_of(name), name)
    )


def reads_file(path: AnyPath) -> bool:
    """Whether a saved file is one that `lint_text` is for: a `SKILL.md`, a config, an eval file or a tool library."""
    try:
        return Path(path).name == CONFIG_FILE or _is_ours(Path(path))
    except InvalidInput:
        return False


def _text_of(path: str) -> str:
    try:
        return read_text(Path(path))
    except InvalidInput:
        return ""


def _skills_at(path: Path, problems: list[Diagnostic]) -> list[Path]:
    if not os.path.lexists(path):
        raise UserError(f"{path} does not exist")
    owner = owner_of(path)
    if not os.path.isdir(path):
        _lint_loose_file(path, problems, in_skill=owner is not None)
        return [owner] if owner else []
    found = list(skill_files(path)) or ([owner] if owner else [])
    if not found:
        advice = "rename skill.md" if os.path.exists(path / "skill.md") else "name a folder that holds skills"
        problems.append(
            Diagnostic(Location(str(path)), "no-skill-file", f"no {SKILL_FILE} was found", advice)
        )
    return found


def _lint_loose_file(path: Path, problems: list[Diagnostic], *, in_skill: bool) -> None:
    """Lint a named file that no skill's own reading is sure to reach."""
    with collecting(problems):
        if path.name == CONFIG_FILE or (not in_skill and _is_ours(path)):
            problems += lint_text(read_text(path), path)
        elif not in_skill:
            message = "skipped: it is in no skill, and is no eval file or tool library"
            problems.append(Diagnostic(Location(str(path)), "skipped-file", message, "", "warning"))


def _is_ours(path: Path) -> bool:
    if path.suffix not in _DATA_SUFFIXES or recognise.holds_results(path):
        return path.name.lower() == SKILL_FILE.lower()
    if recognise.looks_like_suite(path) or is_library(text := read_text(path), path):
        return True
    try:
        return recognise.format_of(recognise.parse(text, path, []), path) is not None
    except InvalidInput:
        return recognise.looks_like_suite(path, text)


def _lint_skill(file: Path, loader: CaseLoader, problems: list[Diagnostic]) -> Skill:
    skill = skill_or_stand_in(file)
    if skill.bundle and not os.path.lexists(file):
        message = "this bundle has no skill yet"
        problems.append(Diagnostic(Location(str(file)), "no-skill", message, "", "warning"))
    else:
        with collecting(problems):
            problems += lint_text(read_text(file), file)
            if file.read_bytes().startswith(codecs.BOM_UTF8):
                problems.append(byte_order_mark(file))
        problems += _lfs_pointers(file.parent)
    with collecting(problems):
        problems += weaknesses(loader.load(skill, None).cases)
    return skill


def _lfs_pointers(folder: Path) -> Iterator[Diagnostic]:
    """Among the files that the skill ships. A fixture is reported by the case that names it."""
    for above, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NOT_SHIPPED]
        for path in filter(os.path.isfile, (Path(above, name) for name in names)):
            with suppress(OSError):
                if is_lfs_pointer(path):
                    message = "this is a Git LFS pointer, not the file"
                    yield Diagnostic(Location(str(path)), "lfs-pointer", message, FETCH_LFS)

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
from .._formats import recognise, skillmaker
from .._formats.table import file_format
from .._loading.lfs import FETCH_LFS, is_lfs_pointer
from .._loading.load import AnyPath, Reading, as_paths, skill_files
from .._loading.places import DATA_SUFFIXES, SKILL_FILE
from .._loading.repository import Repository, copies_of, skill_or_stand_in
from .._model.suite import Skill
from .._parsing.extent import with_ends
from .._parsing.reader import collecting
from .._parsing.text import read_text
from .cases import weaknesses
from .skill import byte_order_mark
from .text import in_order, is_library, lint_text, owner_of

_NOT_SHIPPED = ("evals", "eval", ".git", ".venv", "node_modules", ".skill-lens")


def lint_paths(
    paths: AnyPath | Iterable[AnyPath], config: Config | None = None, *, strict: bool = False
) -> tuple[Diagnostic, ...]:
    """Every problem in the skills at `paths`. Any file inside a skill stands for that skill.

    With `strict`, a `SKILL.md` must keep to the specification, whatever agent products accept.
    Raises `UserError` if a path does not exist or cannot be searched.
    """
    problems: list[Diagnostic] = []
    places = [place for path in as_paths(paths) if (place := _place_of_skills(path, problems))]
    of_loading: list[Diagnostic] = []
    repository = Repository(places, of_loading, config.exclude if config else ())
    of_loading.clear()  # The rules below say the same of each `SKILL.md`, and more.
    skills = [*repository.asked, *map(skill_or_stand_in, repository.unreadable)]
    for skill, *_ in copies_of(skills):
        _lint_skill(skill, problems, strict)
    # Nothing is run here, so a command needs no consent.
    reading = Reading(repository, replace(config or Config(), allow_scripts=True), of_loading)
    for evals in reading.evals_of(skills):
        problems += weaknesses(evals.cases)
        reading.bystanders([evals])
    problems += of_loading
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


def _place_of_skills(path: Path, problems: list[Diagnostic]) -> Path | None:
    if not os.path.lexists(path):
        raise UserError(f"{path} does not exist")
    owner = owner_of(path)
    if not os.path.isdir(path):
        _lint_loose_file(path, problems, in_skill=owner is not None)
    elif skill_files(path):
        return path
    elif owner is None:
        advice = "rename skill.md" if os.path.exists(path / "skill.md") else "name a folder that holds skills"
        problems.append(
            Diagnostic(Location(str(path)), "no-skill-file", f"no {SKILL_FILE} was found", advice)
        )
    return owner and (skillmaker.bundle_of(owner.parent) or owner.parent)


def _lint_loose_file(path: Path, problems: list[Diagnostic], *, in_skill: bool) -> None:
    """Lint a named file that no skill's own reading is sure to reach."""
    with collecting(problems):
        if path.name == CONFIG_FILE or (not in_skill and _is_ours(path)):
            problems += lint_text(read_text(path), path)
        elif not in_skill:
            message = "skipped: it is in no skill, and is no eval file or tool library"
            problems.append(Diagnostic(Location(str(path)), "not-linted", message, "", "warning"))


def _is_ours(path: Path) -> bool:
    if path.suffix not in DATA_SUFFIXES or recognise.holds_results(path):
        return path.name.lower() == SKILL_FILE.lower()
    if recognise.looks_like_suite(path) or is_library(text := read_text(path), path):
        return True
    try:
        return file_format(recognise.parse(text, path, []), path) is not None
    except InvalidInput:
        return recognise.looks_like_suite(path, text)


def _lint_skill(skill: Skill, problems: list[Diagnostic], strict: bool) -> None:
    file = skill.folder / SKILL_FILE
    if skill.bundle and not os.path.lexists(file):
        message = "this bundle has no skill yet"
        problems.append(Diagnostic(Location(str(file)), "no-skill", message, "", "warning"))
    else:
        with collecting(problems):
            problems += lint_text(read_text(file), file, strict=strict)
            if file.read_bytes().startswith(codecs.BOM_UTF8):
                problems.append(byte_order_mark(file))
        problems += _lfs_pointers(file.parent)


def _lfs_pointers(folder: Path) -> Iterator[Diagnostic]:
    """Among the files that the skill ships. A fixture is reported by the case that names it."""
    for above, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NOT_SHIPPED]
        for path in filter(os.path.isfile, (Path(above, name) for name in names)):
            with suppress(OSError):
                if is_lfs_pointer(path):
                    message = "this is a Git LFS pointer, not the file"
                    yield Diagnostic(Location(str(path)), "lfs-pointer", message, FETCH_LFS)

"""Linting one file's text, saved or not."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .._config.file import parse_config
from .._diagnostics import Diagnostic, InvalidInput, Location, UserError, parsed
from .._formats import recognise, skillmaker
from .._formats.native import read_library
from .._formats.table import file_format
from .._loading.load import AnyPath, cases_in
from .._loading.places import SKILL_FILE
from .._loading.repository import skill_or_stand_in
from .._parsing.extent import with_ends
from .._parsing.reader import Reader, collecting
from .._parsing.skill_file import read_frontmatter
from .._parsing.text import as_saved
from .cases import refused_schemas, weaknesses
from .skill import byte_order_mark, skill_problems

_MAYBE_LIBRARY = re.compile(r"""^(\{\s*)?["']?tools["']?\s*:""", re.MULTILINE)
_REMARKS = ("not-applied", "skipped-file")
_PARTS_OF_FOLDERS = ("skill.json", "bundle.json", "case.json", "case.yaml", "criteria.json", "scenario.json")


def lint_text(text: str, path: AnyPath, *, strict: bool = False) -> tuple[Diagnostic, ...]:
    """Every problem in the text of a `SKILL.md`, an eval file, a tool library or a config. Never raises.

    `path` need not exist. It tells the kind of file, and where the files that the text names are.
    With `strict`, a `SKILL.md` must keep to the specification, whatever agent products accept.
    """
    problems: list[Diagnostic] = []
    try:
        with collecting(problems):
            _lint(as_saved(text, Path(path)), Path(path), problems, strict)
        if text.startswith("\ufeff") and Path(path).name == SKILL_FILE:
            problems.append(byte_order_mark(Path(path)))
    except (UserError, OSError, ValueError) as error:
        problems.append(Diagnostic(Location(str(path)), "unreadable", f"cannot be checked: {error}"))
    return in_order(with_ends(problems, text.removeprefix("\ufeff").replace("\r\n", "\n"), str(Path(path))))


def in_order(problems: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Without the remarks on how a run treats a file, which ask for no change to it."""
    return parsed(None, (each for each in problems if each.code not in _REMARKS)).diagnostics


def _lint(text: str, path: Path, problems: list[Diagnostic], strict: bool) -> None:
    if path.name.lower() == SKILL_FILE.lower():
        problems += skill_problems(text, path, strict=strict)
    elif path.suffix == ".toml":
        problems += parse_config(text, path).diagnostics
    elif path.suffix == ".md":
        read_frontmatter(text, Reader(path, problems))
    elif path.name in _PARTS_OF_FOLDERS:
        # One part of a case that is spread over a folder: only its syntax can be judged alone.
        recognise.parse(text, path, problems)
    elif is_library(text, path):
        for tool in read_library(text, path, problems):
            problems += refused_schemas(tool, Location(str(path)))
    else:
        owner = owner_of(path)
        skill = skill_or_stand_in(owner) if owner else None
        problems += weaknesses(cases_in(text, path, skill, problems))


def is_library(text: str, path: Path) -> bool:
    if not _MAYBE_LIBRARY.search(text):
        return False
    try:
        return file_format(recognise.parse(text, path, []), path) is None
    except InvalidInput:
        return True  # Either reader reports the same syntax error.


def owner_of(path: Path) -> Path | None:
    """The `SKILL.md` of the skill that `path` is inside. A skill among another's evals is a fixture."""
    whole, owner = Path(os.path.abspath(path)), None
    for above in whole.parents:
        home = skillmaker.skill_folder(above) or (above if os.path.lexists(above / SKILL_FILE) else None)
        if home and (owner is None or whole.relative_to(above).parts[0] in ("evals", "eval")):
            owner = home / SKILL_FILE
        if os.path.exists(above / ".git"):
            break
    return owner if owner is None or path.is_absolute() else Path(os.path.relpath(owner))

"""Linting one file's text, saved or not."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .._config.file import parse_config
from .._diagnostics import Diagnostic, InvalidInput, Location, UserError, parsed
from .._formats import recognise, skillmaker
from .._formats.native import read_library
from .._formats.plugin_eval import is_case_folder
from .._loading.cases import CaseLoader, repeated_names
from .._loading.discovery import SKILL_FILE
from .._loading.load import AnyPath
from .._model.suite import Skill
from .._parsing.extent import with_ends
from .._parsing.reader import Reader, collecting
from .._parsing.skill_file import read_frontmatter, read_skill
from .._parsing.text import as_saved, read_text
from .cases import refused_schemas, weaknesses
from .skill import byte_order_mark, skill_problems

_MAYBE_LIBRARY = re.compile(r"""^(\{\s*)?["']?tools["']?\s*:""", re.MULTILINE)
_BUNDLE_FILES = ("skill.json", "bundle.json", "case.json")


def lint_text(text: str, path: AnyPath) -> tuple[Diagnostic, ...]:
    """Every problem in the text of a `SKILL.md`, an eval file, a tool library or a config. Never raises.

    `path` need not exist. It tells the kind of file, and where the files that the text names are.
    """
    problems: list[Diagnostic] = []
    try:
        with collecting(problems):
            _lint(as_saved(text, Path(path)), Path(path), problems)
        if text.startswith("\ufeff") and Path(path).name == SKILL_FILE:
            problems.append(byte_order_mark(Path(path)))
    except (UserError, OSError, ValueError) as error:
        problems.append(Diagnostic(Location(str(path)), "unreadable", f"cannot be checked: {error}"))
    return in_order(with_ends(problems, text.removeprefix("\ufeff").replace("\r\n", "\n"), str(Path(path))))


def in_order(problems: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return parsed(None, problems).diagnostics


def _lint(text: str, path: Path, problems: list[Diagnostic]) -> None:
    if path.name.lower() == SKILL_FILE.lower():
        problems += skill_problems(text, path)
    elif path.suffix == ".toml":
        problems += parse_config(text, path).diagnostics
    elif path.suffix == ".md":
        read_frontmatter(text, Reader(path, problems))
    elif path.name in _BUNDLE_FILES or (path.name == "case.yaml" and is_case_folder(path.parent)):
        # One part of a case that is spread over a folder: only its syntax can be judged alone.
        recognise.parse(text, path, problems)
    elif is_library(text, path):
        for tool in read_library(text, path, problems):
            problems += refused_schemas(tool, Location(str(path)))
    else:
        owner = owner_of(path)
        skill = skill_or_stand_in(owner) if owner else None
        cases = CaseLoader(problems).read(text, path, skill, [], is_named=True)
        problems += (*repeated_names(cases), *weaknesses(cases))


def is_library(text: str, path: Path) -> bool:
    if not _MAYBE_LIBRARY.search(text):
        return False
    try:
        return recognise.format_of(recognise.parse(text, path, []), path) is None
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


def skill_or_stand_in(file: Path) -> Skill:
    """The skill in `file` or, if that is broken, enough of one to check its cases."""
    bundle = skillmaker.bundle_of(file.parent)
    if bundle is None:
        with collecting([]):
            return read_skill(read_text(file), file, [])
    return Skill(name=(bundle or file.parent).resolve().name, folder=file.parent, bundle=bundle)

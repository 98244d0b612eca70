"""From paths, or from an editor's text, to validated skills and cases."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from .._config.skillmaker_project import bundle_named
from .._config.table import Config
from .._diagnostics import Diagnostic, InvalidInput, Location, Parsed, UserError, nearest, parsed
from .._formats import skillmaker
from .._formats.native import read_library
from .._model.case import Case
from .._model.suite import Skill, Suite
from .._model.tools import MockTool
from .._parsing.reader import collecting
from .._parsing.skill_file import read_skill
from .._parsing.text import as_saved, read_text
from .cases import CaseLoader, repeated_names
from .discovery import SKILL_FILE, skill_files

AnyPath = str | os.PathLike[str]


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """Read letter by letter, a lone path would name the root folder."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def load_suite(
    paths: AnyPath | Iterable[AnyPath], *, evals: AnyPath | None = None, config: Config | None = None
) -> Suite:
    """The skills at `paths`, each with its own cases or with those at `evals`.

    A path that does not exist is a skill's name, or `all`, under the current folder. Of `config`,
    `formats` and `pass_rule` apply.
    Raises `InvalidInput` with every problem in the files, or `UserError` if a path leads nowhere.
    """
    if evals is not None and not os.path.exists(evals):
        raise UserError(f"--evals {evals} does not exist")
    problems: list[Diagnostic] = []
    loader = CaseLoader(problems, config.formats, config.pass_rule) if config else CaseLoader(problems)
    given, evals_path = as_paths(paths), None if evals is None else Path(evals)
    skills = _distinct((skill for path in given for skill in _skills_at(path, problems)), problems)
    loaded = tuple(loader.load(skill, evals_path) for skill in skills)
    result = parsed(loaded, problems)
    if result.value is None:
        raise InvalidInput(result.diagnostics)
    searched = [path for path in given if os.path.exists(path)]
    if Path("all") in given and Path("all") not in searched:
        searched.append(Path())
    return Suite(loaded, result.diagnostics, paths=tuple(searched), evals=evals_path)


def find_skills(paths: AnyPath | Iterable[AnyPath]) -> tuple[Skill, ...]:
    """The skills at `paths`, without reading their evals. Raises as `load_suite` does."""
    problems: list[Diagnostic] = []
    skills = _distinct((skill for path in as_paths(paths) for skill in _skills_at(path, problems)), problems)
    if (result := parsed(skills, problems)).value is None:
        raise InvalidInput(result.diagnostics)
    return tuple(skills)


def parse_skill(text: str, path: AnyPath = SKILL_FILE) -> Parsed[Skill]:
    """The skill in the text of a `SKILL.md`."""
    problems: list[Diagnostic] = []
    with collecting(problems):
        return parsed(read_skill(as_saved(text, Path(path)), Path(path), problems), problems)
    return parsed(None, problems)


def parse_evals(
    text: str, path: AnyPath = "<evals>", *, skill: Skill | None = None
) -> Parsed[tuple[Case, ...]]:
    """The cases in the text of an eval file. Files that it names are read from disk, starting at `path`."""
    problems: list[Diagnostic] = []
    with collecting(problems):
        cases = CaseLoader(problems).read(as_saved(text, Path(path)), Path(path), skill, [], is_named=True)
        problems += repeated_names(cases)
        return parsed(tuple(cases), problems)
    return parsed(None, problems)


def parse_tool_library(text: str, path: AnyPath = "<tools>") -> Parsed[tuple[MockTool, ...]]:
    """The tools in the text of a tool library."""
    problems: list[Diagnostic] = []
    with collecting(problems):
        return parsed(read_library(as_saved(text, Path(path)), Path(path), problems), problems)
    return parsed(None, problems)


def _skills_at(path: Path, problems: list[Diagnostic]) -> list[Skill]:
    if os.path.exists(path):
        return list(_read_skills(path, problems))
    name = str(path)
    if name == "all":
        return list(_read_skills(Path(), problems))
    if os.sep not in name and (bundle := bundle_named(name)):
        return list(_read_skills(Path(os.path.relpath(bundle)), problems))
    elsewhere: list[Diagnostic] = []
    known = [] if os.sep in name else list(_read_skills(Path(), elsewhere))
    named = [skill for skill in known if name in (skill.name, skill.folder.name)]
    folders = {name, *(skill.folder.name for skill in named)}
    own = [each for each in elsewhere if Path(each.location.path).parent.name in folders]
    problems += own
    if not named and not own:
        advice = f"; {nearest(name, (skill.name for skill in known))}" if known else ""
        raise UserError(f"{name} is neither a path nor the name of a skill under the current folder{advice}")
    return named


def _read_skills(path: Path, problems: list[Diagnostic]) -> Iterator[Skill]:
    for file in skill_files(path):
        with collecting(problems):
            bundle = skillmaker.bundle_of(file.parent)
            yield (
                _bundled_skill(file, bundle, problems)
                if bundle
                else read_skill(read_text(file), file, problems)
            )


def _bundled_skill(file: Path, bundle: Path, problems: list[Diagnostic]) -> Skill:
    slug = bundle.resolve().name
    if os.path.lexists(file):
        return replace(read_skill(read_text(file), file, problems), name=slug, bundle=bundle)
    message = "this bundle has no skill yet, so its cases run without one"
    problems.append(Diagnostic(Location(str(file)), "no-skill", message, "", "warning"))
    return Skill(name=slug, folder=file.parent, bundle=bundle)


def _distinct(skills: Iterable[Skill], problems: list[Diagnostic]) -> list[Skill]:
    by_name: dict[str, Skill] = {}
    for skill in skills:
        first = by_name.setdefault(skill.name, skill)
        if (
            first is not skill
            and (first.folder / SKILL_FILE).resolve() != (skill.folder / SKILL_FILE).resolve()
        ):
            message = f"the skill name {skill.name!r} is also used by {first.folder / SKILL_FILE}"
            where = Location(str(skill.folder / SKILL_FILE))
            problems.append(Diagnostic(where, "duplicate-skill", message, "rename one, or name one folder"))
    return [by_name[name] for name in sorted(by_name)]

"""From paths, or from an editor's text, to validated skills and cases."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from .._config.table import Config
from .._diagnostics import Diagnostic, InvalidInput, Location, Parsed, UserError, parsed
from .._formats import skillmaker
from .._formats.native import read_library
from .._formats.table import folder_format
from .._model.case import Case
from .._model.suite import Placement, Skill, SkillEvals, Suite
from .._model.tools import MockTool
from .._parsing.reader import collecting
from .._parsing.skill_file import read_skill
from .._parsing.text import as_saved
from .cases import CaseLoader, Haul, Source, distinct_cases
from .namesakes import told_apart
from .places import SKILL_FILE, files_in, own_files, repository_root
from .repository import Repository, copies_of, skill_or_stand_in
from .survey import survey
from .ties import ChosenTies, Skills, real

AnyPath = str | os.PathLike[str]


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """Read letter by letter, a lone path would name the root folder."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def load_suite(
    paths: AnyPath | Iterable[AnyPath],
    *,
    evals: AnyPath | None = None,
    config: Config | None = None,
    keep_going: bool = False,
) -> Suite:
    """The skills at `paths`, each with the cases that its repository has for it, or with those at `evals`.

    A path that does not exist is a skill's name, or `all`, under the current folder.
    Raises `InvalidInput` with every problem in the files, or `UserError` if a path leads nowhere.
    With `keep_going`, a skill that has an error is left out instead, as long as another one has cases.
    """
    if evals is not None and not os.path.exists(evals):
        raise UserError(f"--evals {evals} does not exist")
    config, named = config or Config(), None if evals is None else Path(evals)
    given = as_paths(paths)
    problems: list[Diagnostic] = []
    repository = Repository(given, problems, config.exclude)
    reading = Reading(repository, config, problems)
    skills = [
        each for each in reading.evals_of(repository.asked, named) if each.skill.name not in reading.broken
    ]
    bystanders = reading.bystanders(skills)

    found = parsed(None, problems).diagnostics
    errors = tuple(each for each in found if each.severity == "error")
    if errors and not (keep_going and any(each.cases for each in skills)):
        raise InvalidInput(found)
    searched = [path for path in given if os.path.exists(path)]
    if Path("all") in given and Path("all") not in searched:
        searched.append(Path())
    return Suite(
        tuple(skills),
        tuple(each for each in found if each.severity != "error"),
        paths=tuple(searched),
        evals=named,
        errors=errors,
        bystanders=bystanders,
        excluded=reading.excluded(),
        placements=tuple(sorted(reading.placements, key=lambda each: each.path)),
    )


class Reading:
    """Gives the skills of a repository their cases."""

    def __init__(self, repository: Repository, config: Config, problems: list[Diagnostic]) -> None:
        self.broken: set[str] = set()
        """The names of the skills that have a file with an error."""
        self.placements: list[Placement] = []
        self._repository, self._config, self._problems = repository, config, problems

    def evals_of(self, skills: Sequence[Skill], named: Path | None = None) -> list[SkillEvals]:
        """Sorted by name. Copies count once. `named` holds the cases of each, in place of its own."""
        groups = told_apart(copies_of(skills))
        wanted = {real(copy.folder): group[0] for group in groups for copy in group}
        loader = CaseLoader(wanted, self._config, self._problems)
        if named is None:
            loader.load(self._repository.sources([copy for group in groups for copy in group]))
        else:
            loader.load([source for group in groups for source in self._named_sources(named, group[0])])
        self.broken |= loader.broken
        self.placements += loader.placements
        self.placements += (
            Placement(str(copy.folder / SKILL_FILE), "", first.name, 0, f"it is a copy of {first.folder}")
            for first, *copies in groups
            for copy in copies
        )
        inside = _by_holder(loader.answer_keys, wanted)
        found = [
            self._evals(skill, loader.hauls(skill.name), inside[skill.name], named) for skill, *_ in groups
        ]
        return sorted(self._without_idle_namesakes(found), key=lambda each: each.skill.name)

    def bystanders(self, loaded: Sequence[SkillEvals]) -> tuple[SkillEvals, ...]:
        """The other skills that cases name. They are read with their cases, which no agent may see."""
        here = {each.skill.own_name for each in loaded}
        others: dict[str, Skill] = {}
        for case in (case for each in loaded for case in each.cases if case.skills):
            for name in (name for name in case.skills if name not in here and name not in others):
                if skill := self._repository.skills.nearest(name, real(Path(case.location.path))):
                    others[name] = skill
                else:
                    message = (
                        f"case {case.name!r} names the skill {name!r}, which its repository does not have"
                    )
                    self._problems.append(
                        Diagnostic(case.location, "unknown-skill", message, "correct the name")
                    )
        return (
            tuple(Reading(self._repository, self._config, []).evals_of([*others.values()])) if others else ()
        )

    def excluded(self) -> tuple[SkillEvals, ...]:
        """Whatever is wrong with them is not reported."""
        skills = [
            each
            for each in map(skill_or_stand_in, self._repository.excluded)
            if each.description or each.body
        ]
        return tuple(Reading(self._repository, self._config, []).evals_of(skills)) if skills else ()

    def _named_sources(self, named: Path, skill: Skill) -> Iterator[Source]:
        paths = [named]
        if named.is_dir() and not folder_format(set(os.listdir(named))):  # noqa: PTH208
            paths = [*files_in(named), *filter(os.path.isdir, survey(named).suites)]
        for path in paths:
            ties = ChosenTies(path, repository_root(path), self._repository.skills, skill)
            yield Source(path, ties, is_expected=True, is_named=path == named)

    def _evals(self, skill: Skill, hauls: list[Haul], inside: list[Path], named: Path | None) -> SkillEvals:
        private = own_files(skill.folder, []) + inside
        if skill.bundle:
            private += skillmaker.private_paths(skill.bundle)
            if not named and "skillmaker" in (self._config.formats or ["skillmaker"]):
                cases = skillmaker.read_bundle(skill.bundle, self._problems)
                hauls = [Haul("skillmaker", skill.bundle, cases, []), *hauls]
                self.placements.append(
                    Placement(
                        str(skill.bundle), "skillmaker", skill.name, len(cases), "it is the skill's bundle"
                    )
                )
        private += (path for haul in hauls for path in haul.private)
        before = len(self._problems)
        evals = SkillEvals(skill, distinct_cases(hauls, self._problems), tuple(dict.fromkeys(private)))
        if len(self._problems) > before:
            self.broken.add(skill.name)
        return evals

    def _without_idle_namesakes(self, found: list[SkillEvals]) -> Iterator[SkillEvals]:
        """Of different skills with one name, those without cases are likely copies that have drifted."""
        by_name = defaultdict(list)
        for each in found:
            by_name[each.skill.own_name].append(each)
        for name, namesakes in by_name.items():
            kept = [each for each in namesakes if each.cases or each.skill.name in self.broken] or namesakes[
                :1
            ]
            for each in (each for each in namesakes if each is not kept[0]):
                fate = (
                    f"it is called {each.skill.name} here"
                    if each in kept
                    else "it has no cases, and is left out"
                )
                message = f"{kept[0].skill.folder / SKILL_FILE} differs, and is also named {name!r}; {fate}"
                where = Location(str(each.skill.folder / SKILL_FILE))
                self._problems.append(Diagnostic(where, "duplicate-skill", message, "", "warning"))
            if len(kept) == 1 and (skill := kept[0].skill).namesake_folder and skill.name not in self.broken:
                self.placements = [
                    replace(each, skill_name=name) if each.skill_name == skill.name else each
                    for each in self.placements
                ]
                kept = [replace(kept[0], skill=replace(skill, name=name, namesake_folder=""))]
            yield from kept


def _by_holder(paths: list[Path], skills: dict[Path, Skill]) -> dict[str, list[Path]]:
    """A skill that holds others must not hand an agent their suites either."""
    inside = defaultdict(list)
    for path in paths:
        for folder in filter(skills.__contains__, real(path).parents):
            inside[skills[folder].name].append(path)
    return inside


def find_skills(paths: AnyPath | Iterable[AnyPath], *, exclude: Sequence[str] = ()) -> tuple[Skill, ...]:
    """The skills at `paths`, without reading their evals. Copies count once. Raises as `load_suite` does."""
    problems: list[Diagnostic] = []
    skills = [
        group[0] for group in told_apart(copies_of(Repository(as_paths(paths), problems, exclude).asked))
    ]
    if (result := parsed(skills, problems)).value is None:
        raise InvalidInput(result.diagnostics)
    return tuple(sorted(skills, key=lambda skill: skill.name))


def one_skill(path: AnyPath) -> Path:
    """`path`, in a form that leaves out any skills below the one that it names."""
    return Path(path, SKILL_FILE) if os.path.isfile(Path(path, SKILL_FILE)) else Path(path)


def skill_files(folder: Path) -> list[Path]:
    """Each `SKILL.md` that a search of the folder finds."""
    return survey(folder).skill_files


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
        return parsed(cases_in(as_saved(text, Path(path)), Path(path), skill, problems), problems)
    return parsed(None, problems)


def cases_in(text: str, path: Path, skill: Skill | None, problems: list[Diagnostic]) -> tuple[Case, ...]:
    """Those that can be read, whatever errors the others have."""
    loader = CaseLoader({real(skill.folder): skill} if skill else {}, Config(allow_scripts=True), problems)
    ties = ChosenTies(path, repository_root(path), Skills([skill] if skill else [], tuple), skill)
    loader.load([Source(path, ties, is_expected=True, is_named=True, text=text)])
    return distinct_cases(loader.hauls(skill.name if skill else ""), problems)


def parse_tool_library(text: str, path: AnyPath = "<tools>") -> Parsed[tuple[MockTool, ...]]:
    """The tools in the text of a tool library."""
    problems: list[Diagnostic] = []
    with collecting(problems):
        return parsed(read_library(as_saved(text, Path(path)), Path(path), problems), problems)
    return parsed(None, problems)

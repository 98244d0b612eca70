"""The skills at some paths, among the other skills and the suites of their repositories."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from .._config.skillmaker_project import bundle_named
from .._diagnostics import Diagnostic, Location, UserError, nearest
from .._formats import skillmaker
from .._model.suite import Skill
from .._parsing.reader import collecting
from .._parsing.skill_file import read_skill
from .._parsing.text import read_text
from .cases import Source
from .places import SKILL_FILE, files_above, own_files, repository_root
from .survey import Survey, survey
from .ties import Skills, Ties, real


class Repository:
    """Raises `UserError` if a path leads nowhere."""

    def __init__(
        self, paths: Sequence[Path], problems: list[Diagnostic], exclude: Sequence[str] = ()
    ) -> None:
        """`exclude` holds for searches, and not for a skill that a path names."""
        self._exclude = exclude
        self.excluded: list[Path] = []
        self.unreadable: list[Path] = []
        """The `SKILL.md` files among those asked for that have an error."""
        self._problems = problems
        self._surveys: dict[Path, Survey] = {}
        """Of the folders that were asked for."""
        files = {
            real(file.parent): file for path in reversed(paths) for file in reversed(self._skill_files(path))
        }
        self.asked = [skill for file in reversed(files.values()) if (skill := self._read(file))]
        self._asked_folders = {real(file.parent) for file in files.values()}
        self.skills = Skills(self.asked, self._read_others)

    def sources(self, wanted: Sequence[Skill]) -> list[Source]:
        """All that may hold cases of these skills, starting with the files in their usual places."""
        found: list[Source] = []
        rooted = [(skill, repository_root(skill.folder)) for skill in wanted]
        for skill, root in rooted:
            for path in own_files(skill.folder, self._problems):
                found.append(Source(path, Ties(path, root, self.skills, skill), is_expected=True))
            # The folder may be a link, which a walk follows only once.
            for path in (
                survey(skill.folder / "evals").suites if (skill.folder / "evals").is_symlink() else ()
            ):
                found += [Source(path, Ties(path, root, self.skills, skill))] if path.is_dir() else []
        taken = {os.path.realpath(source.path) for source in found}
        homes = {real(skill.folder) for skill in wanted}
        for path, root, in_scope in self._elsewhere(rooted):
            if (place := os.path.realpath(path)) not in taken and self._may_serve(path, homes):
                taken.add(place)
                ties = Ties(path, root, self.skills)
                found.append(Source(path, ties, _is_in_a_skill_s_evals(path, ties), in_scope=in_scope))
        return found

    def _elsewhere(self, rooted: Sequence[tuple[Skill, Path]]) -> Iterator[tuple[Path, Path, bool]]:
        for folder, each in self._surveys.items():
            root = repository_root(folder)
            yield from ((path, root, True) for path in _baselines_last(each.suites))
        for root, each in self._surroundings.items():
            yield from ((path, root, False) for path in _baselines_last(each.suites))
        for skill, root in rooted:
            for path in files_above(skill.folder, skill.own_name, root):
                yield path, root, False

    def _may_serve(self, path: Path, homes: set[Path]) -> bool:
        """A file inside a skill is for that skill, or for one below it."""
        holder = next(
            (folder for folder in real(path.parent / "x").parents if folder in self._all_folders), None
        )
        if holder and real(path.parent) == holder and path.name.endswith((".eval.yaml", ".eval.yml")):
            return False  # `own_files` has said why it is not read.
        return holder is None or holder in homes or any(home.is_relative_to(holder) for home in homes)

    @cached_property
    def _surroundings(self) -> dict[Path, Survey]:
        """The rest of each repository."""
        walked = {os.path.realpath(folder) for folder in self._surveys}
        roots = {repository_root(folder): folder for folder in self._surveys}
        return {
            root: survey(
                root if folder.is_absolute() else Path(os.path.relpath(root)), skipping=walked, asked=False
            )
            for root, folder in roots.items()
        }

    @cached_property
    def _all_folders(self) -> dict[Path, Path]:
        """The `SKILL.md` of every skill, by its real folder."""
        surveys = (*self._surroundings.values(), *self._surveys.values())
        return {real(file.parent): file for each in surveys for file in each.skill_files}

    def _read_others(self) -> Iterator[Skill]:
        """One that cannot be read still has its suites, which must go to no other."""
        sound = {real(skill.folder) for skill in self.asked}
        return (skill_or_stand_in(file) for folder, file in self._all_folders.items() if folder not in sound)

    def _skill_files(self, path: Path) -> list[Path]:
        if os.path.isfile(path):
            if path.name != SKILL_FILE:
                raise UserError(
                    f"{path} is not a {SKILL_FILE}; name the skill's folder, and an eval file with --evals"
                )
            self._survey(path.parent)
            return [path]
        if not os.path.exists(path):
            return self._named(str(path))
        found = self._survey(path).skill_files
        # A skill's folder stands for that skill alone, unless it is a whole repository.
        if os.path.lexists(path / SKILL_FILE) and not is_a_whole_repository(path):
            return [path / SKILL_FILE]
        excluded = (
            {file for file in found if self._is_excluded(file.parent, path)} if self._exclude else set()
        )
        self.excluded += sorted(excluded)
        return [file for file in found if file not in excluded]

    def _is_excluded(self, folder: Path, searched: Path) -> bool:
        """By its own path, or by that of a folder between it and the one that was searched."""
        between = (each for each in (folder, *folder.parents) if each == folder or searched in each.parents)
        patterns = [pattern for pattern in self._exclude if Path(pattern).parts]
        return any(each.absolute().match(pattern) for each in between for pattern in patterns)

    def _survey(self, folder: Path) -> Survey:
        if folder not in self._surveys:
            self._surveys[folder] = survey(folder)
        return self._surveys[folder]

    def _named(self, name: str) -> list[Path]:
        if name == "all":
            return self._skill_files(Path())
        if os.sep not in name and (bundle := bundle_named(name)):
            return self._skill_files(Path(os.path.relpath(bundle)))
        known = [] if os.sep in name else [skill_or_stand_in(file) for file in survey(Path()).skill_files]
        if not (named := [skill for skill in known if name in (skill.name, skill.folder.name)]):
            advice = f"; {nearest(name, (skill.name for skill in known))}" if known else ""
            raise UserError(
                f"{name} is neither a path nor the name of a skill under the current folder{advice}"
            )
        for skill in named:
            self._survey(skill.folder)
        return [skill.folder / SKILL_FILE for skill in named]

    def _read(self, file: Path) -> Skill | None:
        found: list[Diagnostic] = []
        skill = None
        with collecting(found):
            skill = _skill_in(file, found)
        self._problems += found
        if skill is None or any(each.severity == "error" for each in found):
            self.unreadable.append(file)
            return None
        return skill


def is_a_whole_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git") or real(folder) == repository_root(folder) == Path.cwd()


def skill_or_stand_in(file: Path) -> Skill:
    """The skill in `file` or, if that is broken, enough of one to check its cases."""
    with collecting([]):
        return _skill_in(file, [])
    bundle = skillmaker.bundle_of(file.parent)
    return Skill(name=(bundle or file.parent).resolve().name, folder=file.parent, bundle=bundle)


def _skill_in(file: Path, problems: list[Diagnostic]) -> Skill:
    if not (bundle := skillmaker.bundle_of(file.parent)):
        return read_skill(read_text(file), file, problems)
    slug = bundle.resolve().name
    if os.path.lexists(file):
        return replace(read_skill(read_text(file), file, problems), name=slug, bundle=bundle)
    message = "this bundle has no skill yet, so its cases run without one"
    problems.append(Diagnostic(Location(str(file)), "no-skill", message, "", "warning"))
    return Skill(name=slug, folder=file.parent, bundle=bundle)


def copies_of(skills: Sequence[Skill]) -> list[list[Skill]]:
    """Skills with one name and one `SKILL.md` are copies. The first of each group is likeliest to be the source."""

    def remoteness(skill: Skill) -> tuple[bool, bool, int]:
        parts = Path(os.path.normpath(skill.folder)).parts
        is_hidden = any(part.startswith(".") and part != ".." for part in parts)
        return not os.path.isdir(skill.folder / "evals"), is_hidden, len(parts)

    groups = defaultdict(list)
    for skill in skills:
        groups[replace(skill, folder=Path(), bundle=None)].append(skill)
    return [sorted(group, key=remoteness) for group in groups.values()]


def _baselines_last(paths: list[Path]) -> list[Path]:
    """Of two configs that share their tests, one is often the arm without the skill."""
    return sorted(paths, key=lambda path: "baseline" in path.name)


def _is_in_a_skill_s_evals(path: Path, ties: Ties) -> bool:
    """`evals/<skill>/FILE`."""
    return path.parent.parent.name == "evals" and not ties.holding() and ties.knows(path.parent.name)

"""Which of a repository's skills a case is for. Each format asks these questions in an order of its own."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .._model.suite import Skill
from .places import SKILL_FILE, is_eval_folder

_AROUND_A_NAME = re.compile(r"^(evals?|triggers?)[-_.]|([-_.](evals?|triggers?|tests?|queries|cases|set))+$")
_PLAIN_FOLDERS = {"tests", "test", "triggers", "trigger", "cases", "benchmarks", "benchmark", "suites"}


class Tie(NamedTuple):
    skill: Skill | None
    """`None` only for an editor's text that lies in no skill."""
    why: str


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


class Skills:
    """The skills that were asked for, and the others of their repositories, which are read only if a suite needs them."""

    def __init__(self, asked: Sequence[Skill], read_others: Callable[[], Iterable[Skill]]) -> None:
        self._asked, self._read_others = asked, read_others

    @cached_property
    def by_folder(self) -> dict[Path, Skill]:
        """By real path."""
        return {real(skill.bundle or skill.folder): skill for skill in (*self._read_others(), *self._asked)}

    @cached_property
    def by_name(self) -> dict[str, list[Path]]:
        """The folders of the skills that have a name as their own, or as their folder's."""
        found = defaultdict(list)
        for folder, skill in self.by_folder.items():
            for name in {skill.own_name, folder.name}:
                found[name].append(folder)
        return found

    def nearest(self, name: str, path: Path) -> Skill | None:
        def remoteness(folder: Path) -> tuple[bool, int, bool, bool, int]:
            skill, shared = self.by_folder[folder], Path(os.path.commonpath([folder, path]))
            way = folder.relative_to(shared).parts
            is_hidden = any(part.startswith(".") for part in way)
            return skill.own_name != name, -len(shared.parts), skill not in self._asked, is_hidden, len(way)

        folders = self.by_name.get(name) or self.by_name.get(name.rpartition(":")[2])
        return self.by_folder[min(folders, key=remoteness)] if folders else None


class Ties:
    """The answers for one file or case folder. Each is `None` if it leads to no skill."""

    def __init__(self, path: Path, root: Path, skills: Skills, owner: Skill | None = None) -> None:
        """`owner` is given for a file in one of that skill's usual places."""
        self.root, self._skills, self._owner = root, skills, owner
        self._path = real(path.parent) / path.name

    def holding(self) -> Tie | None:
        folders = (folder for folder in self._path.parents if folder.is_relative_to(self.root))
        skill = self._owner or next(filter(None, map(self._skills.by_folder.get, folders)), None)
        return Tie(skill, "it lies in the skill's folder") if skill else None

    def named(self, name: str, by: str) -> Tie | None:
        skill = self._skills.nearest(name.strip(), self._path) if name.strip() else None
        return Tie(skill, f"{by} names the skill") if skill else None

    def at(self, path: Path, by: str) -> Tie | None:
        """`path` is a skill's folder or `SKILL.md`."""
        if "\0" in str(path):
            return None
        skill = self._skills.by_folder.get(real(path.parent if path.name == SKILL_FILE else path))
        return Tie(skill, f"{by} leads to the skill") if skill else None

    def below(self, folder: Path, why: str) -> list[Tie]:
        start = real(folder)
        return [
            Tie(skill, why)
            for path, skill in sorted(self._skills.by_folder.items())
            if path.is_relative_to(start)
        ]

    def like_path(self, path: Path | None = None) -> Tie | None:
        """The file, or a folder on the way to it, is named like a skill that lies elsewhere."""
        path = real(path) if path else self._path
        ways = [(path.stem, "the file's name"), (_AROUND_A_NAME.sub("", path.stem), "the file's name")]
        for folder in path.parents:
            if folder == self.root or folder in self._skills.by_folder or self.root.is_relative_to(folder):
                break
            if not is_eval_folder(folder.name) or folder.name not in ("eval", "evals"):
                ways += [
                    (name, f"the folder {folder.name}")
                    for name in (folder.name, _AROUND_A_NAME.sub("", folder.name))
                ]
        return next(filter(None, (self.named(name, by) for name, by in ways)), None)

    def only(self) -> Tie | None:
        """A suite in a plain folder of evals is for the one skill beside or below that folder."""
        home = self._path.parent
        while home != self.root and (is_eval_folder(home.name) or home.name in _PLAIN_FOLDERS):
            home = home.parent
        found = self.below(home, "it is the only skill there") if home.is_relative_to(self.root) else []
        return found[0] if len({tie.skill.own_name for tie in found if tie.skill}) == 1 else None

    def by_place(self, name: str = "", by: str = "") -> Tie | None:
        """Inside a skill the folder wins, since names go stale. A skill that holds others yields to them."""
        if not (holder := self.holding()):
            return self.named(name, by) or self.like_path()
        assert holder.skill
        home = real(holder.skill.folder)
        # Most suites are settled here, without a look at any other skill.
        if self._owner and name in ("", holder.skill.own_name) and home != self.root:
            return holder
        for tie in filter(None, (self.named(name, by), self.like_path())):
            if (
                tie.skill
                and home in real(tie.skill.folder).parents
                and tie.skill.own_name != holder.skill.own_name
            ):
                return tie
        # `evals/NAME/` that says it is for NAME has outlived its skill.
        is_orphan = name == self._path.parent.name != holder.skill.own_name and self._path.parent != home
        return None if is_orphan and not self._owner else holder

    def usual(self, name: str = "", by: str = "") -> Tie | None:
        return self.by_place(name, by) or self.only()

    def knows(self, name: str) -> bool:
        return bool(self._skills.nearest(name, self._path))


class ChosenTies(Ties):
    """Every case is for one skill: the user has named the file, or an editor asks about its text."""

    def __init__(self, path: Path, root: Path, skills: Skills, skill: Skill | None) -> None:
        super().__init__(path, root, skills)
        self._tie = Tie(skill, "--evals names the file")

    def holding(self) -> Tie:
        return self._tie

    def named(self, name: str, by: str) -> Tie:
        return self._tie

    def at(self, path: Path, by: str) -> Tie:
        return self._tie

    def below(self, folder: Path, why: str) -> list[Tie]:
        return [self._tie]

    def by_place(self, name: str = "", by: str = "") -> Tie:
        return self._tie

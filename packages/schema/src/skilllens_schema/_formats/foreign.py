"""What the readers of other tools' files share."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .._checks.words import listing
from .._config.table import Config
from .._diagnostics import Diagnostic, InvalidInput, Location
from .._loading.fixtures import BadFixture, read_fixture
from .._loading.reach import reach_from
from .._loading.ties import Tie, Ties, real
from .._model.case import Case, SeedFile
from .._model.suite import Skill
from .._parsing.reader import Fields, Reader
from .._parsing.text import read_text
from .._parsing.tree import Node
from .._parsing.validity import check_pattern, path_problem
from .._spelling import closest
from .patterns import from_javascript
from .recognise import parse

Aliases = Mapping[str, tuple[str, ...]]
"""For each meaning, the keys that people write for it, the preferred one first."""

TOP = Node({}, 0, 0)
"""Stands for a whole file, and for a mapping that is absent."""
_MAY_MATTER = re.compile(
    r"must|should|expect|assert|check|forbid|requir|criteri|rubric|grad|match|contain|pattern|prompt|file|fixture|setup"
    r"|turn|repl|input|context|tool|valu|prep",
    re.IGNORECASE,
)


class Shared:
    """What the readers of one repository's files have in common."""

    def __init__(self, config: Config, wanted: Mapping[Path, Skill]) -> None:
        self.config = config
        self.wanted = wanted
        """The skills to read cases for, by the real folder of each copy."""
        self.memory: dict[object, Any] = {}
        """For a format whose files share something, such as tool libraries."""


class ForeignReader(Reader):
    """Reads one source. A format calls `takes` to say whose the next cases are, and `finish` with each.

    An unknown key's value is never read, so it cannot reach the agent.
    """

    def __init__(self, path: Path, problems: list[Diagnostic], ties: Ties, shared: Shared) -> None:
        super().__init__(path, problems)
        self.ties, self.shared = ties, shared
        self.source = ""
        self.is_expected = False
        """The file lies where only suites do."""
        self.skill: Skill | None = None
        self.private: list[Path] = []
        """Graders, answers and further cases that the file names."""
        self.cases: dict[str, list[Case]] = {}
        """By the name of their skill, as are the `reasons` why they are its."""
        self.reasons: dict[str, str] = {}
        self.strays: dict[str, Location] = {}
        """The names of absent skills that cases are for. An empty one stands for cases that name none."""
        self.serves_others = False
        self._skill_name = ""
        self._warned: set[str] = set()
        self._unusable: list[str] = []
        self._unread: list[str] = []

    def takes(self, tie: Tie | None, node: Node, absent_skill: str = "") -> bool:
        """Whether the cases that follow are wanted. Without a `tie` they are for no skill, which gets a message."""
        if tie is None:
            self.strays.setdefault(absent_skill, self.at(node))
        elif (wanted := self._wanted(tie.skill)) is not None:
            self.skill, self._skill_name = tie.skill, wanted
            self.cases.setdefault(wanted, [])
            self.reasons.setdefault(wanted, tie.why)
            return True
        self.serves_others |= tie is not None
        self.forget()
        return False

    def _wanted(self, skill: Skill | None) -> str | None:
        """The name under which the skill, or a copy of it, is wanted."""
        if skill is None:
            return ""
        if skill is self.skill:
            return self._skill_name
        if found := self.shared.wanted.get(real(skill.folder)):
            return found.name
        copies = (each for each in self.shared.wanted.values() if each.name == skill.name)
        return next((each.name for each in copies if replace(each, folder=skill.folder) == skill), None)

    def forget(self) -> None:
        """What was read so far bears on no case."""
        self._unusable, self._unread = [], []

    def stray_reason(self) -> str:
        if absent := list(filter(None, self.strays)):
            return f"it has cases for {listing([*map(repr, absent)])}, and no such skill was found"
        return "it has cases that reach no skill"

    def stray_warning(self) -> Iterator[Diagnostic]:
        advice = "move it into the skill's evals folder, name the skill in it, or give it with --evals"
        for where in list(self.strays.values())[:1]:
            yield Diagnostic(
                where,
                "no-skill-for-suite",
                self.stray_reason(),
                "" if all(self.strays) else advice,
                "warning",
            )

    @contextmanager
    def inside(self, path: Path) -> Iterator[None]:
        """Read a file that this one points to. Its problems are placed there."""
        before = self.path
        self.path = path
        try:
            yield
        finally:
            self.path = before

    def open(self, path: Path) -> Node:
        """The tree of such a file, which no agent may see. Raises `InvalidInput`."""
        if objection := reach_from(self.path.parent).objection(real(path)):
            raise InvalidInput([Diagnostic(Location(str(self.path)), "bad-path", f"{path} {objection}")])
        self.private.append(path)
        return parse(read_text(path), path, self.problems)

    def content_of(self, node: Node, path: Path) -> str:
        """The text of such a file. If it cannot be had, the case cannot run."""
        with self.fixture(node):
            files = read_fixture(path, "", reach_from(self.path.parent))
            self.private.append(path)
            text = b"".join(file.content for file in files).decode("utf-8-sig", "replace")
            return text.replace("\r\n", "\n")
        return ""

    def copy(self, node: Node, source: Path, place: str, *, without: Iterable[Path] = ()) -> list[SeedFile]:
        """A file or folder for the workspace. If it cannot be had, the case cannot run."""
        place = posixpath.normpath(place or ".")
        if place != "." and (problem := path_problem(place)):
            self.unusable(node, "bad-fixture", f"the destination {place!r} {problem}")
            return []
        with self.fixture(node):
            return read_fixture(source, place, reach_from(self.path.parent), without=[self.path, *without])
        return []

    def seed(self, node: Node, path: str) -> list[SeedFile]:
        """A file whose content is the text at `node`."""
        if problem := path_problem(path):
            self.unusable(node, "bad-fixture", f"the path {path!r} {problem}")
            return []
        return [SeedFile(posixpath.normpath(path), self.text(node, "a file's content").encode())]

    def known(
        self, node: Node | None, what: str, keys: Collection[str], required: Collection[str] = ()
    ) -> Fields:
        """The keys among `keys` that have a value. Another is one warning a file, unless it is a mere remark."""
        found = {}
        for name, value in self.mapping(node, what).items():
            if value.is_null:
                continue
            if name in keys:
                found[name] = value
            elif (
                node
                and value.value
                and (_MAY_MATTER.search(name) or _is_list(value) or closest(name, keys, 0.85))
            ):
                self._unread.append(name)
                self.warn_once(node.key(name), "unknown-key", f"the key {name!r} is not read")
        for name in required:
            if node and isinstance(node.value, dict) and name not in found:
                self.error(node, "missing-key", f"{what} needs `{name}`", f"add `{name}`")
        return found

    def section(self, fields: Fields, key: str, keys: Collection[str]) -> Fields:
        """The known keys of the mapping under `key`."""
        return self.known(fields.get(key), f"`{key}`", keys)

    def cannot_check(self, node: Node, what: str) -> None:
        self.unusable(node, "unknown-check", f"{what} cannot be run here")

    def not_applied(self, node: Node | None, message: str) -> None:
        if node:
            self.warn_once(node, "not-applied", message)

    def warn_once(self, node: Node, code: str, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.warn(node, code, message)

    def unusable(self, node: Node, code: str, message: str) -> None:
        """The case being read cannot run. The others can."""
        if message not in self._warned:
            self._warned.add(message)
            self.warn(node, code, message, "the case will be errored")
        self._unusable.append(message)

    @contextmanager
    def fixture(self, node: Node) -> Iterator[None]:
        try:
            yield
        except BadFixture as problem:
            self.unusable(node, "bad-fixture", str(problem))

    def finish(self, node: Node, case: Case) -> None:
        if not case.has_checks and not self._unusable:
            if self._unread:
                self._unusable.append(
                    f"it has no check but for the key {self._unread[-1]!r}, which is not read"
                )
            else:
                self.warn(
                    node,
                    "no-checks",
                    f"case {case.name!r} has no check, so it passes whatever the agent does",
                )
        problem = "; ".join(dict.fromkeys(self._unusable))
        self.keep(replace(case, problem=problem, location=self.at(node)))
        self.forget()

    def keep(self, case: Case) -> None:
        self.cases_so_far().append(case)

    def cases_so_far(self) -> list[Case]:
        """Of this source, for the present skill."""
        return self.cases[self._skill_name]

    def set_aside(self, reason: str) -> None:
        """As `unusable`, where nothing is wrong with the file."""
        self._unusable.append(reason)

    def check_path(self, node: Node, path: str) -> None:
        """A check on a path that no workspace can hold has one result, whatever the agent does."""
        if problem := path_problem(path):
            message = f"the path {path!r} {problem}, so it names no file of the workspace"
            self.warn(node, "empty-check", message, "start from the workspace")

    def pattern(self, node: Node, pattern: str, flags: str | None = None) -> str:
        """A checked pattern. With `flags`, even empty, it is JavaScript's and is translated."""
        if flags is not None:
            pattern = from_javascript(pattern, flags)
        check_pattern(self, node, pattern)
        return pattern


def every_key(aliases: Aliases) -> frozenset[str]:
    return frozenset(key for keys in aliases.values() for key in keys)


def under(fields: Fields, keys: Iterable[str]) -> list[Node]:
    return [fields[key] for key in keys if key in fields]


def first(fields: Fields, keys: Iterable[str]) -> Node | None:
    return next((fields[key] for key in keys if key in fields), None)


def listed(*nodes: Node | None) -> list[Node]:
    """People write a lone item where a list is meant."""
    return [
        item for node in nodes if node for item in (node.value if isinstance(node.value, list) else [node])
    ]


def distinct(seeds: Iterable[SeedFile]) -> tuple[SeedFile, ...]:
    return tuple({seed.path: seed for seed in seeds}.values())


def _is_list(node: Node) -> bool:
    return isinstance(node.value, list)


def as_prose(node: Node) -> str:
    """Text as it is, and anything else as lines."""
    if isinstance(node.value, str):
        return "" if node.is_null else node.value.strip()
    if isinstance(node.value, list):
        return "\n".join(map(as_prose, node.value))
    return "\n".join(f"{key}: {as_prose(value)}" for key, value in node.value.items())

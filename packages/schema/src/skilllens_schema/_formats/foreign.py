"""What the readers of other tools' files share."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from .._diagnostics import Diagnostic
from .._loading.fixtures import BadFixture
from .._model.case import Case, PassRule, SeedFile
from .._model.suite import Skill
from .._parsing.reader import Fields, Reader
from .._parsing.tree import Node
from .._parsing.validity import check_pattern, path_problem

Aliases = Mapping[str, tuple[str, ...]]
"""For each meaning, the keys that people write for it, the preferred one first."""

_JAVASCRIPT = re.compile(
    r"\\k<(\w+)>|\\.|\[\^\]|\[(?:\\.|\[:\w+:\]|[^\]\\])*+\]?|\(\?<(?=[A-Za-z_])|\$", re.DOTALL
)


class ForeignReader(Reader):
    """An unknown key is one warning a file. Its value is never read, so it cannot reach the agent."""

    def __init__(
        self, path: Path, problems: list[Diagnostic], skill: Skill | None, pass_rule: PassRule | None = None
    ) -> None:
        super().__init__(path, problems)
        self.skill, self.pass_rule = skill, pass_rule
        self.private: list[Path] = []
        """Graders and answers that the file names."""
        self._warned: set[str] = set()
        self._unusable: list[str] = []

    def known(
        self, node: Node | None, what: str, keys: Collection[str], required: Collection[str] = ()
    ) -> Fields:
        """The keys among `keys` that have a value."""
        found = {}
        for name, value in self.mapping(node, what).items():
            if node and name not in keys:
                self.warn_once(node.key(name), "unknown-key", f"the key {name!r} is not read")
            elif not value.is_null:
                found[name] = value
        for name in required:
            if node and isinstance(node.value, dict) and name not in found:
                self.error(node, "missing-key", f"{what} needs `{name}`", f"add `{name}`")
        return found

    def warn_once(self, node: Node, code: str, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.warn(node, code, message)

    def unusable(self, node: Node, code: str, message: str) -> None:
        """The case being read cannot run. The others can."""
        self.warn(node, code, message, "the case will be errored")
        self._unusable.append(message)

    @contextmanager
    def fixture(self, node: Node) -> Iterator[None]:
        try:
            yield
        except BadFixture as problem:
            self.unusable(node, "bad-fixture", str(problem))

    def finish(self, node: Node, case: Case) -> Case:
        problem, self._unusable = "; ".join(self._unusable), []
        if not case.has_checks and not problem:
            self.warn(
                node, "no-checks", f"case {case.name!r} has no check, so it passes whatever the agent does"
            )
        return replace(case, problem=problem, location=self.at(node))

    def check_path(self, node: Node, path: str) -> None:
        """A check on a path that no workspace can hold has one result, whatever the agent does."""
        if problem := path_problem(path):
            message = f"the path {path!r} {problem}, so it names no file of the workspace"
            self.warn(node, "empty-check", message, "start from the workspace")

    def pattern(self, node: Node, pattern: str, flags: str | None = None) -> str:
        """A checked pattern. With `flags`, even empty, it is JavaScript's and is translated."""
        if flags is not None:
            spelling = {"[^]": r"[\s\S]", "(?<": "(?P<", "$": "$" if "m" in flags else r"\Z"}
            body = _JAVASCRIPT.sub(
                lambda token: f"(?P={token[1]})" if token[1] else spelling.get(token[0], token[0]), pattern
            )
            # JavaScript's \w and \d are ASCII, but it folds the case of any letter.
            pattern = f"(?{''.join(sorted(set(flags) & set('ims')))}{'' if 'i' in flags else 'a'}){body}"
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

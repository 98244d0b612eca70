"""Typed values from a tree. A problem is noted and reading goes on, so that all are found at once."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from .._diagnostics import Diagnostic, InvalidInput, Location, nearest
from .tree import Node

Choice = TypeVar("Choice", bound=str)
Fields = dict[str, Node]

PLACEHOLDER = "TODO(skill-lens)"
MAX_DATA_VALUES = 20_000
_TRUTH = dict.fromkeys(["true", "yes", "y", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "n", "off", "0"], False
)
# Left empty, these are more likely unfinished than unwanted.
_NEVER_EMPTY = {
    "assertions",
    "tools",
    "mode",
    "returns",
    "tags",
    "files",
    "called",
    "forbidden",
    "order",
    "call_args",
}


class Reader:
    """Reads the nodes of one file. An absent node gives the default."""

    def __init__(self, path: Path, problems: list[Diagnostic]) -> None:
        self.path = path
        self.problems = problems

    def at(self, node: Node) -> Location:
        return Location(str(self.path), node.line + 1, node.column + 1)

    def error(self, node: Node, code: str, message: str, suggestion: str = "") -> None:
        self.problems.append(Diagnostic(self.at(node), code, message, suggestion))

    def warn(self, node: Node, code: str, message: str, suggestion: str = "") -> None:
        self.problems.append(Diagnostic(self.at(node), code, message, suggestion, "warning"))

    def mapping(self, node: Node | None, what: str) -> Fields:
        if node is None:
            return {}
        if isinstance(node.value, dict):
            return node.value
        self._wrong_type(node, what, "a mapping", "write it as `key: value` lines")
        return {}

    def fields(
        self, node: Node | None, what: str, known: Collection[str], required: Collection[str] = ()
    ) -> Fields:
        """The known keys of a mapping. One that is left empty counts as absent."""
        if node is None:
            return {}
        found: Fields = {}
        unknown = False
        for name, value in self.mapping(node, what).items():
            if name not in known:
                unknown = True
                self.error(node.key(name), "unknown-key", f"{what} has no key {name!r}", nearest(name, known))
            elif not value.is_null or name in _NEVER_EMPTY:
                found[name] = value
        # A misspelt key is one mistake, not two.
        if isinstance(node.value, dict) and not unknown:
            for name in required:
                if name not in found:
                    self.error(node, "missing-key", f"{what} needs `{name}`", f"add `{name}: ...`")
        return found

    def items(self, node: Node | None, what: str) -> list[Node]:
        if node is None:
            return []
        if isinstance(node.value, list):
            return node.value
        self._wrong_type(node, what, "a list", "start each item with `- `, or write [a, b]")
        return []

    def text(self, node: Node | None, what: str, default: str = "") -> str:
        if node is None:
            return default
        if isinstance(node.value, str) and not node.is_null:
            return node.value
        self._wrong_type(node, what, "text", "put it in quotes")
        return default

    def sought(self, node: Node, what: str) -> str:
        """Text that a check looks for. A block's last newline is YAML's, and not the author's."""
        text = self.text(node, what)
        return text.rstrip("\n") if node.block else text

    def words(self, node: Node | None, what: str) -> str:
        """Text that is not blank."""
        text = self.text(node, what)
        if node and node.value == text and not text.strip() and not node.is_null:
            self.error(node, "blank", f"{what} is blank", "write it, or remove it")
        return text

    def texts(self, node: Node | None, what: str) -> tuple[str, ...]:
        return tuple([self.words(item, f"an item of {what}") for item in self.items(node, what)])

    def choice(self, node: Node | None, what: str, choices: Collection[Choice]) -> Choice | None:
        text = self.text(node, what)
        for choice in choices:
            if choice == text:
                return choice
        if node and node.value == text and not node.is_null:
            self.error(node, "bad-value", f"{what} cannot be {text!r}", nearest(text, choices))
        return None

    def flag(self, node: Node | None, what: str) -> bool | None:
        if node is None:
            return None
        if (truth := _TRUTH.get(node.value.lower()) if isinstance(node.value, str) else None) is None:
            self._wrong_type(node, what, "true or false", "")
        return truth

    def number(self, node: Node | None, what: str, low: float = 0, high: float = math.inf) -> float | None:
        if node is None:
            return None
        try:
            value = float(node.value if isinstance(node.value, str) else "")
        except ValueError:
            self._wrong_type(node, what, "a number", "write digits alone, without a unit")
            return None
        if low <= value <= high and abs(value) < 2**53:
            return value
        bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        self.error(node, "bad-value", f"{what} cannot be {node.value}", f"give a finite number, {bounds}")
        return None

    def integer(self, node: Node | None, what: str, low: int = 0, high: float = math.inf) -> int | None:
        value = self.number(node, what, low, high)
        if node is None or value is None:
            return None
        if not value.is_integer():
            self.error(node, "bad-value", f"{what} cannot be {node.value}", "give a whole number")
        return int(value)

    def data(self, node: Node, what: str) -> dict[str, Any] | None:
        """A mapping of free form, such as a schema or a tool's arguments."""
        self.mapping(node, what)
        return self.any_data(node, what) if isinstance(node.value, dict) else None

    def any_data(self, node: Node, what: str) -> Any:
        if node.size > MAX_DATA_VALUES:
            self.error(node, "limit", f"{what} is past the limit of {MAX_DATA_VALUES:,} values", "shorten it")
            return None
        return node.data()

    def refuse_placeholders(self, node: Node) -> None:
        """A scaffold that was not filled in must not run."""
        if isinstance(node.value, str):
            if PLACEHOLDER in node.value:
                self.error(
                    node, "placeholder", f"{PLACEHOLDER} is still here", "replace it with your own text"
                )
            return
        values = node.value.values() if isinstance(node.value, dict) else node.value
        for child in (*(node.keys or {}).values(), *values):
            self.refuse_placeholders(child)

    def _wrong_type(self, node: Node, what: str, wanted: str, suggestion: str) -> None:
        kinds = {
            dict: "a mapping",
            list: "a list",
            str: repr(node.value[:40]) if isinstance(node.value, str) else "",
        }
        found = "empty" if node.is_null else kinds[type(node.value)]
        suggestion = "fill it in, or remove the key" if node.is_null else suggestion
        self.error(node, "wrong-type", f"{what} must be {wanted}, but is {found}", suggestion)


@contextmanager
def collecting(problems: list[Diagnostic]) -> Iterator[None]:
    """Note why a file cannot be read at all, and go on to the next."""
    try:
        yield
    except InvalidInput as refusal:
        problems += refusal.diagnostics

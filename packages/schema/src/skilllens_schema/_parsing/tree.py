"""YAML as a tree in which every value knows its place, and its text as it was typed."""

import math
import re
from typing import Any

import yaml
from msgspec import Struct
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from .._diagnostics import Diagnostic, InvalidInput, Location, pasting_hint
from .yaml_comments import Comments

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 1_000_000
_CHARS_PER_VALUE = 50
TOO_DEEP = ("limit", f"nested past the limit of {MAX_DEPTH} levels", "flatten it")

_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_CONSTANTS = {
    **dict.fromkeys(_NULLS),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9_]{0,99})")
_FLOAT = re.compile(r"[-+]?([0-9]{1,99}\.[0-9]*|\.[0-9]+|[0-9]{1,99}(?=[eE][-+]))([eE][-+]?[0-9]{1,3})?")


class Node(Struct, gc=False):
    """Text, a list or a mapping. Lines and columns count from 0."""

    value: "str | list[Node] | dict[str, Node]"
    line: int
    column: int
    bare: bool = False
    """Unquoted text, which may stand for a number, a truth value or nothing."""
    keys: "dict[str, Node] | None" = None
    size: int = 1
    depth: int = 0
    anchored: bool = False
    """It is, or holds, an anchor."""
    block: bool = False
    """Text under `|` or `>`, which YAML ends with a newline."""

    @property
    def is_null(self) -> bool:
        return self.bare and self.value in _NULLS

    def key(self, name: str) -> "Node":
        """Where `name` is written in this mapping."""
        return (self.keys or {}).get(name, self)

    def data(self) -> Any:
        """The value as JSON data. Dates and `yes` or `no` stay text."""
        value = self.value
        if isinstance(value, dict):
            return {key: item.data() for key, item in value.items()}
        if isinstance(value, list):
            return [item.data() for item in value]
        if not self.bare:
            return value
        if _INTEGER.fullmatch(value):
            return int(value.replace("_", ""))
        if _FLOAT.fullmatch(value) and math.isfinite(number := float(value)):
            return number
        return _CONSTANTS.get(value, value)


def parse_yaml(text: str, path: str, problems: list[Diagnostic]) -> Node:
    """The one document in `text`. Raises `InvalidInput` if there is no tree to be had."""
    try:
        return _Builder(text, path, problems).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line, column = (mark.line, mark.column) if mark else (0, 0)
        message = " ".join(filter(None, [error.problem, error.context]))
        if "nesting depth" in message:
            # The scanner reads ahead, so it can meet its own limit before we meet ours.
            raise InvalidInput([Diagnostic(Location(path, line + 1, column + 1), *TOO_DEEP)]) from error
    except yaml.reader.ReaderError as error:
        before = text.encode()[: error.position].decode(errors="ignore")
        line, column = before.count("\n"), len(before.rpartition("\n")[2])
        message = f"it holds the character U+{error.character:04X}"
    except UnicodeError as error:
        line, column, message = 0, 0, f"it is not valid Unicode ({error})"
    nearby = "\n".join(text.split("\n")[max(line - 1, 0) : line + 1])
    hint = "indent with spaces, not tabs" if "\t" in nearby else pasting_hint(nearby)
    if "unknown escape" in message:
        hint = "use single quotes, in which a backslash is only a backslash"
    hint = hint or "check the indentation, and quote text that holds `: ` or starts with a symbol"
    where = Location(path, line + 1, column + 1)
    raise InvalidInput([Diagnostic(where, "invalid-yaml", f"not valid YAML: {message}", hint)])


class _Builder:
    """Builds from parser events, since PyYAML's composer has no limits and loses duplicate keys."""

    def __init__(self, text: str, path: str, problems: list[Diagnostic]) -> None:
        self._next: Any = yaml.CSafeLoader(text).get_event
        self._path = path
        self._problems = problems
        self._anchors: dict[str, Node] = {}
        self._aliased = 0
        self._comments = Comments(text)
        self._unused_anchors: dict[str, Node] = {}

    def document(self) -> Node:
        self._next()
        if isinstance(self._next(), yaml.StreamEndEvent):
            return Node("", 0, 0, bare=True)
        root = self._node(self._next(), 0)
        self._next()
        while isinstance(start := self._next(), yaml.DocumentStartEvent):
            if not self._node(self._next(), 0).is_null:
                raise self._refusal(
                    start.start_mark, "invalid-yaml", "a second document starts here", "remove `---`"
                )
            self._next()
        for name, node in self._unused_anchors.items():
            self._warn_of_cut(node, f"&{name}", "an anchor")
        return root

    def _node(self, event: Any, level: int) -> Node:
        kind, mark = type(event), event.start_mark
        if kind is ScalarEvent:
            text = event.value
            node = Node(
                text, mark.line, mark.column, not event.style, None, 1 + len(text) // _CHARS_PER_VALUE
            )
            if event.style:
                node.block = event.style in "|>"
            elif self._comments.may_cut or event.anchor:
                self._look_for_cuts(event, node)
        elif kind is AliasEvent:
            return self._alias(event, level)
        else:
            if level >= MAX_DEPTH:
                raise self._refusal(mark, *TOO_DEEP)
            node = self._mapping(mark, level) if kind is MappingStartEvent else self._list(mark, level)
        if event.tag:
            self._apply_tag(event.tag, node)
        if event.anchor:
            self._anchors[event.anchor], node.anchored = node, True
        return node

    def _look_for_cuts(self, event: Any, node: Node) -> None:
        if node.value and not isinstance(node.data(), str):
            return  # A number or a truth value is whole.
        if rest := self._comments.cut_from(event):
            self._warn_of_cut(node, rest, "a comment")
        if event.anchor:
            self._unused_anchors[event.anchor] = node

    def _warn_of_cut(self, node: Node, lost: str, taken_for: str) -> None:
        where = Location(self._path, node.line + 1, node.column + 1)
        message = f"YAML takes {lost[:40]!r} for {taken_for}, and leaves it out of the text"
        self._problems.append(
            Diagnostic(where, "cut-text", message, "put the whole text in quotes", "warning")
        )

    def _list(self, mark: Any, level: int) -> Node:
        items: list[Node] = []
        while type(event := self._next()) is not SequenceEndEvent:
            items.append(self._node(event, level + 1))
        return holding(Node(items, mark.line, mark.column), items)

    def _mapping(self, mark: Any, level: int) -> Node:
        values: dict[str, Node] = {}
        keys: dict[str, Node] = {}
        while (kind := type(event := self._next())) is not MappingEndEvent:
            # Plain keys are half of all nodes, so they are spared the call.
            if kind is ScalarEvent and not (event.tag or event.anchor):
                start = event.start_mark
                key = Node(event.value, start.line, start.column, not event.style)
            else:
                key = self._node(event, level + 1)
            name = key.value
            if not isinstance(name, str):
                raise self._refusal(
                    key, "invalid-yaml", "a key must be text", "quote text that starts with `{`"
                )
            if name in keys:
                message = f"the key {name!r} is already on line {keys[name].line + 1}"
                self._problems += self._refusal(key, "duplicate-key", message, "merge the two").diagnostics
            keys[name], values[name] = key, self._node(self._next(), level + 1)
        if "<<" in keys and keys["<<"].bare:
            self._merge(values.pop("<<"), values, keys)
        return holding(Node(values, mark.line, mark.column, False, keys), values.values())

    def _merge(self, source: Node, values: dict[str, Node], keys: dict[str, Node]) -> None:
        for merged in source.value if isinstance(source.value, list) else [source]:
            if not isinstance(merged.value, dict):
                raise self._refusal(
                    source, "invalid-yaml", "`<<` merges only mappings", "name a mapping's anchor"
                )
            for name, value in merged.value.items():
                values.setdefault(name, value)
                keys.setdefault(name, merged.key(name))

    def _alias(self, event: Any, level: int) -> Node:
        mark = event.start_mark
        if (node := self._anchors.get(event.anchor)) is None:
            message = f"*{event.anchor} names no finished anchor"
            raise self._refusal(mark, "invalid-yaml", message, "define it earlier, or quote the text")
        self._unused_anchors.pop(event.anchor, None)
        if level + node.depth > MAX_DEPTH:
            raise self._refusal(mark, *TOO_DEEP)
        self._aliased += node.size
        if self._aliased > MAX_ALIASED_VALUES:
            message = f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values"
            raise self._refusal(mark, "limit", message, "nest fewer aliases, or use a tool library")
        return node

    def _apply_tag(self, tag: str, node: Node) -> None:
        name = tag.removeprefix("tag:yaml.org,2002:")
        if name not in ("str", "int", "float", "bool", "null", "seq", "map"):
            raise self._refusal(
                node, "invalid-yaml", f"the tag {tag} is not supported", "quote text that starts with `!`"
            )
        node.bare = isinstance(node.value, str) and name != "str"

    def _refusal(self, mark: Any, code: str, message: str, suggestion: str) -> InvalidInput:
        where = Location(self._path, mark.line + 1, mark.column + 1)
        return InvalidInput([Diagnostic(where, code, message, suggestion)])


def holding(parent: Node, children: Any) -> Node:
    size = depth = 0
    for child in children:
        size += child.size
        if child.depth > depth:
            depth = child.depth
        if child.anchored:
            parent.anchored = True
    parent.size, parent.depth = size + 1, depth + 1
    return parent

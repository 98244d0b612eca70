"""JSON as the same tree of placed values that YAML gives. A YAML parser would misread some valid JSON."""

import json
import re

from .._diagnostics import Diagnostic, InvalidInput, Location, pasting_hint
from .tree import MAX_DEPTH, TOO_DEEP, Node, holding

_TOKEN = re.compile(r""""(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s,:\[\]{}"]+""")
_HINTS = {
    r"^\s*(//|/\*|#)|,\s*//": "remove the comment: JSON has none",
    r",\s*[\]}]": "remove the comma before the closing bracket",
}


def parse_json(text: str, path: str, problems: list[Diagnostic]) -> Node:
    """Raises `InvalidInput` if there is no tree to be had."""
    _validate(text, path)
    open_nodes: list[tuple[Node, list[Node]]] = [(Node([], 0, 0), [])]
    line = line_start = 0
    for found in _TOKEN.finditer(text):
        token, column = found[0], found.start() - line_start
        if token == "\n":
            line, line_start = line + 1, found.end()
        elif token in ("[", "{"):
            if len(open_nodes) > MAX_DEPTH:
                raise InvalidInput([Diagnostic(Location(path, line + 1, column + 1), *TOO_DEEP)])
            open_nodes.append((Node([], line, column), []))
        elif token in ("]", "}"):
            node, items = open_nodes.pop()
            node.value = items
            if token == "}":
                _pair_up(node, items, path, problems)
            open_nodes[-1][1].append(holding(node, items))
        else:
            quoted = token[0] == '"'
            open_nodes[-1][1].append(Node(_string(token) if quoted else token, line, column, not quoted))
    return open_nodes[0][1][0]


def _validate(text: str, path: str) -> None:
    try:
        json.loads(text, parse_int=str)
    except RecursionError as error:
        raise InvalidInput([Diagnostic(Location(path), *TOO_DEEP)]) from error
    except json.JSONDecodeError as error:
        nearby = "\n".join(text.split("\n")[max(error.lineno - 2, 0) : error.lineno])[:10_000]
        if "trailing comma" in error.msg:
            # Python 3.13 points at the comma, and the bracket may be lines below.
            nearby = ",]"
        hints = (hint for sign, hint in _HINTS.items() if re.search(sign, nearby, re.MULTILINE))
        hint = next(hints, pasting_hint(nearby)) if text.strip() else "the file is empty"
        where = Location(path, error.lineno, error.colno)
        raise InvalidInput(
            [Diagnostic(where, "invalid-json", f"not valid JSON: {error.msg}", hint)]
        ) from error


def _string(token: str) -> str:
    # An escape can spell half a surrogate pair, which nothing downstream could encode.
    return str(json.loads(token).encode(errors="replace").decode()) if "\\" in token else token[1:-1]


def _pair_up(node: Node, items: list[Node], path: str, problems: list[Diagnostic]) -> None:
    values: dict[str, Node] = {}
    keys: dict[str, Node] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        name = str(key.value)
        if name in keys:
            message = f"the key {name!r} is already on line {keys[name].line + 1}"
            problems.append(
                Diagnostic(
                    Location(path, key.line + 1, key.column + 1), "duplicate-key", message, "merge the two"
                )
            )
        keys[name], values[name] = key, value
    node.value, node.keys = values, keys

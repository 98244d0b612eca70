"""`defaults` and `each`: from a case as it is written to the cases that it stands for."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ..._diagnostics import nearest
from ..._parsing.reader import Fields, Reader
from ..._parsing.tree import MAX_ALIASED_VALUES, Node

NOT_FOR_DEFAULTS = ("name", "task", "turns", "sessions", "each", "solution")
_ADDING_UP = ("assertions", "tags", "tools")
_BLANK = re.compile(r"\{\{ *([\w-]+) *\}\}")


def expanded(reader: Reader, case: Node, defaults: Fields) -> Iterator[Node]:
    if not isinstance(case.value, dict) or not (defaults or "each" in case.value):
        yield case
        return
    fields = _under(defaults, case.value)
    if (each := fields.pop("each", None)) is None:
        yield replace(case, value=fields)
        return
    entries = reader.items(each, "`each`")
    if each.value == []:
        reader.error(
            each, "bad-value", "`each` is empty, so the case would vanish", "list entries, or use `skip`"
        )
    if len(entries) * sum(node.size for node in fields.values()) > MAX_ALIASED_VALUES:
        reader.error(
            each, "limit", f"`each` expands past the limit of {MAX_ALIASED_VALUES:,} values", "split it"
        )
        return
    for entry in entries:
        values = reader.mapping(entry, "an entry of `each`")
        filled = _filled(reader, replace(case, value=_with_own_name(fields, values)), values)
        yield replace(filled, line=entry.line, column=entry.column)


def _under(defaults: Fields, own: Fields) -> Fields:
    fields = defaults | own
    for key in _ADDING_UP:
        match defaults.get(key), own.get(key):
            case Node(list(shared)), Node(list(more)) as node:
                fields[key] = replace(node, value=[*shared, *more])
    return fields


def _with_own_name(fields: Fields, values: Fields) -> Fields:
    """A name without a blank gets the entry's values, as pytest's ids do."""
    name = fields.get("name")
    if not (name and isinstance(name.value, str)) or _BLANK.search(name.value):
        return fields
    words = ", ".join(each.value for each in values.values() if isinstance(each.value, str))
    return fields | {"name": replace(name, value=f"{name.value} [{' '.join(words.split())}]")}


def _filled(reader: Reader, node: Node, values: Fields) -> Node:
    if isinstance(node.value, dict):
        return replace(node, value={key: _filled(reader, each, values) for key, each in node.value.items()})
    if isinstance(node.value, list):
        return replace(node, value=[_filled(reader, each, values) for each in node.value])
    # A blank that is the whole value keeps the kind of what fills it, be that a number or a list.
    if (whole := _BLANK.fullmatch(node.value)) and whole[1] in values:
        return values[whole[1]]

    def text_for(blank: re.Match[str]) -> str:
        if blank[1] in values:
            return reader.text(values[blank[1]], f"`{blank[1]}`")
        message = f"{blank[0]} stays as it is, since an entry of `each` lacks {blank[1]!r}"
        reader.warn(node, "unfilled", message, nearest(blank[1], values))
        return blank[0]

    return replace(node, value=_BLANK.sub(text_for, node.value))

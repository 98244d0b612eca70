"""Valid JSON Schemas that a model's provider does not accept for a tool."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

Provider = Literal["Anthropic", "OpenAI"]

_ANTHROPIC_PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_COMBINATORS = ("anyOf", "oneOf", "allOf")


class Objection(Struct, frozen=True):
    """Why a provider would reject a tool."""

    provider: Provider
    problem: str
    fix: str

    def __str__(self) -> str:
        return f"{self.provider} rejects {self.problem}"


def schema_objections(input_schema: Mapping[str, Any]) -> list[Objection]:
    """What each provider is known to reject in a tool's `input_schema`."""
    found = [
        Objection("Anthropic", f"`{word}` at the top of a tool's schema", "list the properties there instead")
        for word in _COMBINATORS
        if word in input_schema
    ]
    found += [
        Objection("Anthropic", f"the property name {name!r}", "use up to 64 of a-z, A-Z, 0-9, _, . and -")
        for name in _mapping(input_schema.get("properties"))
        if not _ANTHROPIC_PROPERTY.fullmatch(str(name))
    ]
    found += [
        Objection("OpenAI", f"an array without `items`, at `{place}`", "add `items: {}`")
        for place, schema in _subschemas(input_schema)
        if "array" in _list(schema.get("type")) and "items" not in schema
    ]
    return found


def _subschemas(root: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each schema inside `root`, with its place. Values, as under `default`, are no schemas."""
    waiting: list[tuple[str, Any]] = [("input_schema", root)]
    while waiting:
        place, schema = waiting.pop()
        if not isinstance(schema, Mapping):
            continue
        yield place, schema
        for key in ("properties", "$defs", "definitions"):
            waiting += [(f"{place}.{key}.{name}", each) for name, each in _mapping(schema.get(key)).items()]
        for key in ("items", "prefixItems", "additionalProperties", *_COMBINATORS):
            waiting += [(f"{place}.{key}", each) for each in _list(schema.get(key))]


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]

"""JSON Schema validation that fetches nothing and gives patterns a time limit. Slow to import."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from skilllens_schema import Undecidable
from skilllens_schema._internal import clip

from .patterns import search_blocking

Schema = dict[str, Any]

_SCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_FENCE = re.compile(r"^[ \t]*(```|~~~)", re.MULTILINE)


def violation(schema: Schema, text: str) -> str | None:
    """Why `text` is not JSON that satisfies `schema`, if it is not."""
    try:
        document = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        if _FENCE.search(text):
            return "not valid JSON: it holds a Markdown code fence, and only bare JSON passes"
        return f"not valid JSON: {error}"
    stock = validators.validator_for(schema, default=Draft202012Validator)
    dialect, body = _time_limited(stock), _Rewriting(document, stock).schema(schema)
    try:
        worst = best_match(dialect(body, registry=Registry()).iter_errors(document))
    except Unresolvable as error:
        raise Undecidable(
            f"$ref {error.ref!r} is not in the schema, and nothing is fetched; put it under $defs"
        ) from None
    except RecursionError:
        raise Undecidable("the schema refers to itself without end, or the JSON nests too deeply") from None
    if worst is None:
        return None
    place = "/".join(map(str, worst.absolute_path)) or "the root"
    message = re.sub(
        r" (does|do) not match any of the regexes: .*", " was unexpected", worst.message, flags=re.DOTALL
    )
    return clip(f"schema violation at {place}: {message}")


class _Rewriting:
    """Makes a schema safe for the library, which matches keys with `re` and so without a time limit."""

    def __init__(self, document: Any, dialect: Any) -> None:
        self._dialect, self._keys = dialect, set(_keys_in(document))

    def schema(self, part: Any) -> Any:
        if isinstance(part, list):
            return [self.schema(each) for each in part]
        if not isinstance(part, dict):
            return part
        body = {keyword: self._value(keyword, value) for keyword, value in part.items()}
        # A `$schema` that names the dialect would switch back to the stock validator.
        if (
            isinstance(part.get("$schema"), str)
            and validators.validator_for(part, self._dialect) is self._dialect
        ):
            del body["$schema"]
        return body

    def _value(self, keyword: str, value: Any) -> Any:
        if keyword in ("const", "enum"):
            return value
        if keyword not in _SCHEMAS_BY_NAME or not isinstance(value, dict):
            return self.schema(value)
        schemas = {name: self.schema(each) for name, each in value.items()}
        return _ListedKeys(schemas, self._keys) if keyword == "patternProperties" else schemas


class _ListedKeys(dict[str, Any]):
    """`patternProperties`, with each pattern replaced by a list of the document's keys that it matches."""

    def __init__(self, by_pattern: Schema, keys: set[str]) -> None:
        self._by_pattern = by_pattern
        for number, (pattern, schema) in enumerate(by_pattern.items()):
            listed = "|".join(re.escape(key) + r"\Z" for key in keys if search_blocking(pattern, key))
            self[f"(?#{number})^(?:{listed or '(?!)'})"] = schema

    def __missing__(self, pattern: str) -> Any:
        """A `$ref` may lead through the pattern as it was written."""
        return self._by_pattern[pattern]


def _keys_in(document: Any) -> Iterator[str]:
    waiting = [document]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            yield from value
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


@cache
def _time_limited(dialect: Any) -> Any:
    return validators.extend(dialect, {"pattern": _pattern})  # type: ignore[no-untyped-call]


def _pattern(validator: Any, pattern: str, instance: Any, schema: Schema) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not search_blocking(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")

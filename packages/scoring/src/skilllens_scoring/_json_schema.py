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
from referencing.jsonschema import lookup_recursive_ref

from ._checks import Undecidable, clip
from ._patterns import search_blocking

Schema = dict[str, Any]
Errors = Iterator[ValidationError]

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
    dialect, body = _time_limited(stock), _undeclared(schema, stock)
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
    return clip(f"schema violation at {place}: {worst.message}")


def _undeclared(part: Any, dialect: Any) -> Any:
    """Without each `$schema` that names `dialect`, which would switch back to the stock validator."""
    if isinstance(part, list):
        return [_undeclared(each, dialect) for each in part]
    if not isinstance(part, dict):
        return part
    body = {
        key: each if key in ("const", "enum") else _undeclared(each, dialect) for key, each in part.items()
    }
    if isinstance(part.get("$schema"), str) and validators.validator_for(part, default=dialect) is dialect:
        del body["$schema"]
    return body


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


@cache
def _time_limited(dialect: Any) -> Any:
    def additional_properties(validator: Any, allowed: Any, instance: Any, schema: Schema) -> Errors:
        patterns = schema.get("patternProperties")
        if patterns and isinstance(instance, dict):
            matched = [key for key in instance if any(search_blocking(p, key) for p in patterns)]
            schema = {"properties": dict.fromkeys([*schema.get("properties", ()), *matched])}
        yield from dialect.VALIDATORS["additionalProperties"](validator, allowed, instance, schema)

    def unevaluated_properties(validator: Any, allowed: Any, instance: Any, schema: Schema) -> Errors:
        if isinstance(instance, dict):
            siblings = {key: value for key, value in schema.items() if key != "unevaluatedProperties"}
            seen = set(_evaluated_keys(validator, instance, siblings))
            rest = {key: value for key, value in instance.items() if key not in seen}
            yield from dialect.VALIDATORS["unevaluatedProperties"](validator, allowed, rest, {})

    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": additional_properties,
    }
    if "unevaluatedProperties" in dialect.VALIDATORS:
        keywords["unevaluatedProperties"] = unevaluated_properties
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


def _evaluated_keys(validator: Any, instance: Schema, schema: Any) -> Iterator[str]:
    """The keys that `schema` has a rule for. The library's own search has no time limit."""
    if isinstance(schema, bool):
        return
    if "additionalProperties" in schema or "unevaluatedProperties" in schema:
        yield from instance
        return
    yield from schema.get("properties", ())
    for pattern in schema.get("patternProperties", ()):
        yield from (key for key in instance if search_blocking(pattern, key))
    for part in _applied(validator, instance, schema):
        yield from _evaluated_keys(validator, instance, part)
    for keyword in schema.keys() & validator.VALIDATORS.keys() & {"$ref", "$dynamicRef", "$recursiveRef"}:
        resolver = validator._resolver  # The library offers no public way to follow a reference.
        found = (
            lookup_recursive_ref(resolver) if keyword == "$recursiveRef" else resolver.lookup(schema[keyword])
        )
        there = validator.evolve(schema=found.contents, _resolver=found.resolver)
        yield from _evaluated_keys(there, instance, found.contents)


def _applied(validator: Any, instance: Schema, schema: Schema) -> Iterator[Schema | bool]:
    """The parts of `schema` that bear on `instance` itself."""

    def holds(part: Schema | bool) -> bool:
        return next(validator.descend(instance, part), None) is None

    yield from schema.get("allOf", ())
    yield from filter(holds, (*schema.get("anyOf", ()), *schema.get("oneOf", ())))
    yield from (part for key, part in schema.get("dependentSchemas", {}).items() if key in instance)
    if "if" in schema:
        branch = ("if", "then") if holds(schema["if"]) else ("else",)
        yield from (schema[keyword] for keyword in branch if keyword in schema)


def _pattern(validator: Any, pattern: str, instance: Any, schema: Schema) -> Errors:
    if isinstance(instance, str) and not search_blocking(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Schema, instance: Any, schema: Schema) -> Errors:
    if not isinstance(instance, dict):
        return
    for pattern, subschema in patterns.items():
        for key, value in instance.items():
            if search_blocking(pattern, key):
                yield from validator.descend(value, subschema, path=key, schema_path=pattern)

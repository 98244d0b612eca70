"""JSON Schema validation that fetches nothing and gives patterns a time limit. Slow to import."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from ._checks import Undecidable, clip
from ._patterns import search_blocking

Schema = dict[str, Any]
Errors = Iterator[ValidationError]


def violation(schema: Schema, text: str) -> str | None:
    """Why `text` is not JSON that satisfies `schema`, if it is not."""
    try:
        document = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        return f"not valid JSON: {error}"
    dialect = _time_limited(validators.validator_for(schema, default=Draft202012Validator))
    # With `$schema` left in, a `$ref` to the root would switch back to the stock validator.
    body = {key: value for key, value in schema.items() if key != "$schema"}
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

    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": additional_properties,
    }
    return validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]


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

"""Whether the arguments of a call fit a tool's schema."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import islice
from typing import Any

_MAX_PROBLEMS = 5
_MAX_PROBLEM_CHARS = 200


def misfit(arguments: Mapping[str, Any], schema: dict[str, Any]) -> str:
    """What is wrong with the arguments, in words that let a model correct its call. Empty if they fit."""
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # With an empty registry, a `$ref` to another document is never fetched.
    validator = _without_patterns(validator_for(schema, Draft202012Validator))
    own_dialect = {key: value for key, value in schema.items() if key != "$schema"}
    try:
        errors = validator(own_dialect, registry=Registry()).iter_errors(dict(arguments))
        return "; ".join(_describe(error) for error in islice(errors, _MAX_PROBLEMS))
    except (Unresolvable, re.error, RecursionError, OverflowError):
        return ""  # A schema that cannot be evaluated is no fault of the call's.


@cache
def _without_patterns(validator: Any) -> Any:
    """A tool's patterns are written for JavaScript, and Python would read some of them differently."""
    from jsonschema.validators import extend

    return extend(validator, {"pattern": lambda *_: ()})  # type: ignore[no-untyped-call]


def _describe(error: Any) -> str:
    place = ".".join(map(str, error.absolute_path))
    message = str(error.message)
    if len(message) > _MAX_PROBLEM_CHARS:
        # The message starts with the value, and ends with what is wrong with it.
        message = f"{message[: _MAX_PROBLEM_CHARS // 2]} … {message[-_MAX_PROBLEM_CHARS // 2 :]}"
    return f"{place}: {message}" if place else message

"""A kind's options, as its fields declare them: read from an eval file, and described for editors."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Meta

from .._parsing.reader import Fields, Reader
from .._parsing.tree import Node
from .._parsing.validity import (
    check_pattern,
    check_phrase,
    check_references,
    check_schema_patterns,
    path_problem,
    read_schema,
)
from .actions import Action, Step

ReadAssertion = Callable[[Node], object]

_MARKS = ("pattern", "glob", "json-schema", "assertions")
_FORMS: dict[Any, str] = {
    **dict.fromkeys((str, str | None), "text"),
    **dict.fromkeys((bool, bool | None), "flag"),
    Step: "step",
    tuple[Step, ...]: "steps",
}
_TRUTHS = [True, False, None, "true", "false", "yes", "no", "y", "n", "on", "off", 0, 1]


class Option(NamedTuple):
    type: Any
    required: bool
    form: str
    """How it is read: one of `_MARKS` or `_FORMS`, or else as plain `data`."""
    is_any_text: bool
    """Then what was read needs no conversion."""


@cache
def options_of(kind: type[msgspec.Struct]) -> dict[str, Option]:
    return {field.name: _option(field.type, field.required) for field in msgspec.structs.fields(kind)}


def _option(annotation: Any, required: bool) -> Option:
    bare, *marks = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    form = next((mark for mark in _MARKS if mark in marks), None) or _FORMS.get(bare, "data")
    has_limits = any(isinstance(mark, Meta) and mark != Meta(description=mark.description) for mark in marks)
    return Option(annotation, required, form, is_any_text=bare is str and not has_limits)


def read_options(
    reader: Reader, kind: type[msgspec.Struct], fields: Fields, read_assertion: ReadAssertion
) -> dict[str, Any]:
    """The options among `fields`, each with its declared type."""
    values = {}
    for name, option in options_of(kind).items():
        if node := fields.get(name):
            before, what = len(reader.problems), f"`{name}`"
            if option.form == "assertions":
                given = [read_assertion(item) for item in reader.items(node, what)]
            else:
                given = _read(reader, node, what, option.form)
            try:
                values[name] = (
                    given if option.is_any_text else msgspec.convert(given, option.type, strict=False)
                )
            except msgspec.ValidationError as error:
                if len(reader.problems) == before:
                    reader.error(node, "bad-value", f"{what} is not valid: {error}")
    return values


def read_step(reader: Reader, node: Node, what: str) -> Step:
    fields = reader.fields(node, what, options_of(Step))
    action = reader.choice(fields.pop("action", None), "`action`", get_args(Action))
    patterns = reader.mapping(fields.pop("arguments", None), "`arguments`")
    return Step(
        action=action,
        arguments={name: _read(reader, each, f"`{name}`", "pattern") for name, each in patterns.items()},
        **{name: _read(reader, each, f"`{name}`", "pattern") for name, each in fields.items()},
    )


def _read(reader: Reader, node: Node, what: str, form: str) -> Any:
    match form:
        case "flag":
            return reader.flag(node, what)
        case "data":
            return reader.any_data(node, what)
        case "step":
            return read_step(reader, node, what)
        case "steps":
            return [read_step(reader, item, f"an item of {what}") for item in reader.items(node, what)]
        case "json-schema":
            check_schema_patterns(reader, node)
            check_references(reader, node, node)
            return read_schema(reader, node, what)
    text = reader.sought(node, what)
    if form == "pattern":
        check_pattern(reader, node, text)
    elif form == "glob" and (problem := path_problem(text)):
        reader.error(node, "bad-path", f"the path {text!r} {problem}", "give a relative path")
    else:
        check_phrase(reader, node, text)
    return text


def step_schema() -> dict[str, Any]:
    return {"type": "object", "additionalProperties": False, "properties": option_schemas(Step)}


def option_schemas(kind: type[msgspec.Struct]) -> dict[str, dict[str, Any]]:
    """The JSON Schema of each option. Like the readers, it takes any scalar for text."""
    schemas = {}
    for name, option in options_of(kind).items():
        declared = msgspec.json.schema(option.type)
        description = declared.get("description") or kind.__doc__ or name
        schemas[name] = _schema(option.form, declared) | {"description": description}
    return schemas


def _schema(form: str, declared: dict[str, Any]) -> dict[str, Any]:
    match form:
        case "flag":
            return {"enum": _TRUTHS}
        case "json-schema":
            return {"type": "object"}
        case "assertions":
            return {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/assertion"}}
        case "step":
            return step_schema()
        case "steps":
            return {"type": "array", "minItems": 1, "items": step_schema()}
        case "data":
            # A reference would lead nowhere once it is part of another schema.
            return {} if "$defs" in declared else declared
    return {"type": ["string", "number", "boolean"]}

"""A kind's options, as its fields declare them: read from an eval file, and described for editors."""

from functools import cache
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import msgspec
import msgspec.inspect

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
from .kind import CheckKind

_TRUTHS = [True, False, None, "true", "false", "yes", "no", "y", "n", "on", "off", 0, 1]


class Option(NamedTuple):
    type: Any
    required: bool
    form: str
    """`pattern`, `glob`, `json-schema`, `text`, `flag` or `data`."""


@cache
def options_of(kind: type[CheckKind]) -> dict[str, Option]:
    return {
        field.name: Option(field.type, field.required, _form(field.type))
        for field in msgspec.structs.fields(kind)
    }


def _form(annotation: Any) -> str:
    bare, *marks = get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)
    if named := [mark for mark in marks if mark in ("pattern", "glob", "json-schema")]:
        return str(named[0])
    return "text" if bare in (str, str | None) else "flag" if bare in (bool, bool | None) else "data"


def read_options(reader: Reader, kind: type[CheckKind], fields: Fields) -> dict[str, Any]:
    """The options among `fields`, each with its declared type."""
    values = {}
    for name, option in options_of(kind).items():
        if node := fields.get(name):
            before = len(reader.problems)
            given = _read(reader, node, f"`{name}`", option.form)
            try:
                values[name] = msgspec.convert(given, option.type, strict=False)
            except msgspec.ValidationError as error:
                if len(reader.problems) == before:
                    reader.error(node, "bad-value", f"`{name}` is not valid: {error}")
    return values


def _read(reader: Reader, node: Node, what: str, form: str) -> Any:
    if form == "flag":
        return reader.flag(node, what)
    if form == "json-schema":
        check_schema_patterns(reader, node)
        check_references(reader, node, node)
        return read_schema(reader, node, what)
    if form == "data":
        return reader.any_data(node, what)
    text = reader.sought(node, what)
    if form == "pattern":
        check_pattern(reader, node, text)
    elif form == "glob" and (problem := path_problem(text)):
        reader.error(node, "bad-path", f"the path {text!r} {problem}", "give a relative path")
    else:
        check_phrase(reader, node, text)
    return text


def option_schemas(kind: type[CheckKind]) -> dict[str, dict[str, Any]]:
    """The JSON Schema of each option. Like the readers, it takes any scalar for text."""
    schemas = {}
    for name, option in options_of(kind).items():
        declared = msgspec.json.schema(option.type)
        lenient: dict[str, dict[str, Any]] = {
            "flag": {"enum": _TRUTHS},
            "json-schema": {"type": "object"},
            # A reference would lead nowhere once it is part of another schema.
            "data": {} if "$defs" in declared else declared,
        }
        schema = lenient.get(option.form, {"type": ["string", "number", "boolean"]})
        schemas[name] = schema | {"description": declared.get("description") or kind.__doc__ or name}
    return schemas

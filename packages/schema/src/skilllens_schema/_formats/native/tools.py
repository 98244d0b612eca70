"""Mock tools."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ..._diagnostics import nearest
from ..._model.tools import TOOL_NAME, Lookup, MockTool, ToolError, arguments_match
from ..._parsing.reader import Fields, Reader
from ..._parsing.tree import Node
from ..._parsing.validity import read_schema

_KEYS = ("name", "description", "parameters", "input_schema", "returns")
_PARAMETER_TYPES = ("string", "integer", "number", "boolean")
MAX_LOOKUPS = 1_000


def read_tools(
    reader: Reader, node: Node | None, library: Mapping[str, MockTool] | None, reserved: Mapping[str, str]
) -> list[tuple[Node, MockTool]]:
    """A list of tools. `reserved` says who owns each name that is taken; no `library` means a broken one."""
    tools = []
    owners = dict(reserved)
    for item in reader.items(node, "`tools`"):
        refers = isinstance(item.value, dict) and "ref" in item.value
        tool = _read_reference(reader, item, library) if refers else _read_tool(reader, item)
        if tool is None:
            continue
        if tool.name in owners:
            message = f"the tool name {tool.name!r} is taken by {owners[tool.name]}"
            reader.error(item, "duplicate-tool", message, "rename it")
        owners[tool.name] = f"the tool on line {item.line + 1}"
        tools.append((item, tool))
    return tools


def _read_reference(reader: Reader, node: Node, library: Mapping[str, MockTool] | None) -> MockTool | None:
    fields = reader.fields(node, "a tool with `ref`", ("ref", "returns"), ("ref",))
    name = reader.words(fields.get("ref"), "`ref`")
    if library is None or not name:
        return None
    if name not in library:
        known = ", ".join(library) or "none"
        advice = nearest(name, library) if library else "list its file under `tool_libraries`"
        reader.error(
            fields["ref"], "unknown-ref", f"no library has the tool {name!r} (they have: {known})", advice
        )
        return None
    return _with_answers(reader, library[name], fields.get("returns"))


def _read_tool(reader: Reader, node: Node) -> MockTool | None:
    fields = reader.fields(node, "a tool", _KEYS, ("name",))
    name = reader.words(fields.get("name"), "a tool's `name`")
    if name.strip() and not TOOL_NAME.fullmatch(name):
        spelling = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
        message = f"the tool name {name!r} must be 1 to 64 letters, digits, `_` or `-`"
        reader.error(fields["name"], "bad-tool-name", message, f"write {spelling!r}")
    tool = MockTool(
        name, reader.text(fields.get("description"), "`description`"), _input_schema(reader, fields)
    )
    tool = _with_answers(reader, tool, fields.get("returns"))
    return tool if name else None


def _input_schema(reader: Reader, fields: Fields) -> dict[str, Any]:
    if node := fields.get("input_schema"):
        if "parameters" in fields and fields["parameters"].value:
            reader.error(node, "conflict", "a tool has both `parameters` and `input_schema`", "keep one")
        schema = read_schema(reader, node, "`input_schema`")
        if isinstance(node.value, dict) and schema.get("type") != "object":
            reader.error(node, "bad-schema", "`input_schema` must describe an object", "add `type: object`")
        return schema
    properties = {
        name: {"type": reader.choice(kind, f"the type of {name!r}", _PARAMETER_TYPES)}
        for name, kind in reader.mapping(fields.get("parameters"), "`parameters`").items()
    }
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def _with_answers(reader: Reader, tool: MockTool, node: Node | None) -> MockTool:
    if node is None:
        return tool
    if not isinstance(node.value, list):
        return replace(tool, replies=(_read_reply(reader, node, "`returns`"),), lookups=())
    keyed = {isinstance(item.value, dict) and not _is_error(item) for item in node.value}
    if True in keyed and all(isinstance(item.value, dict) for item in node.value):
        keyed = {True}  # Among `when` entries, a lone `error` is the fallback.
    if keyed == {False}:
        replies = tuple(_read_reply(reader, item, "a reply") for item in node.value)
        return replace(tool, replies=replies, lookups=())
    if keyed != {True}:
        message = "`returns` mixes text with `when` entries" if keyed else "`returns` is an empty list"
        reader.error(
            node, "bad-returns", message, "give texts only or {when, value} entries only; quote JSON"
        )
    elif len(node.value) > MAX_LOOKUPS:
        reader.error(node, "limit", f"`returns` is past the limit of {MAX_LOOKUPS:,} entries", "shorten it")
    else:
        return replace(tool, replies=("",), lookups=_read_lookups(reader, node.value, tool.input_schema))
    return tool


def _is_error(node: Node) -> bool:
    return isinstance(node.value, dict) and list(node.value) == ["error"]


def _read_reply(reader: Reader, node: Node, what: str) -> str | ToolError:
    if _is_error(node):
        return ToolError(reader.words(reader.mapping(node, what)["error"], "`error`"))
    return reader.text(node, what)


def _read_lookups(reader: Reader, items: list[Node], schema: dict[str, Any]) -> tuple[Lookup, ...]:
    lookups: list[tuple[Node, Lookup]] = []
    for item in items:
        answer = "error" if isinstance(item.value, dict) and "error" in item.value else "value"
        fields = reader.fields(item, "an entry of `returns`", ("when", "value", "error"), (answer,))
        if "value" in fields and "error" in fields:
            reader.error(item, "conflict", "an entry of `returns` has both `value` and `error`", "keep one")
        when = _read_when(reader, fields["when"], schema) if "when" in fields else {}
        value: str | ToolError = reader.text(fields.get("value"), "`value`")
        if "error" in fields:
            value = ToolError(reader.words(fields["error"], "`error`"))
        if when is None or answer not in fields:
            continue
        if first := next((at for at, earlier in lookups if arguments_match(earlier.when, when)), None):
            message = f"this entry is never reached: the one on line {first.line + 1} takes all its calls"
            reader.error(item, "shadowed-return", message, "put the more specific entry first")
        lookups.append((item, Lookup(value, when)))
    return tuple(lookup for _, lookup in lookups)


def _read_when(reader: Reader, node: Node, schema: dict[str, Any]) -> dict[str, Any] | None:
    when = reader.data(node, "`when`")
    if when == {}:
        reader.error(node, "bad-returns", "`when` is empty", "leave `when` out for the fallback")
    properties = schema.get("properties", {})
    closed = schema.get("additionalProperties") is False and "patternProperties" not in schema
    if when and closed and isinstance(properties, dict):
        for name in when:
            if name not in properties:
                message = f"the tool has no parameter {name!r}, so this entry can never match"
                reader.error(node.key(name), "bad-returns", message, nearest(name, properties))
    return when or None

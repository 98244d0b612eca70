"""From listed tools to the text of a tool library."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from skilllens_schema import UserError, parse_tool_library
from skilllens_schema._internal import schema_objections

from ._listing import parse_json
from ._yaml import comment, list_item, one_line

PLACEHOLDER = "TODO(skill-lens)"
# Leaves room, within the loader's limit, for the levels of an eval file above a schema.
MAX_DEPTH = 56
# The loader reads no larger file.
MAX_LIBRARY_BYTES = 5_000_000
# MCP allows dots and 128 characters in a tool's name. The APIs of models do not.
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST_NAME = 64


@dataclass(frozen=True)
class Imported:
    """A YAML `tools:` block, and what had to be assumed to write it."""

    yaml: str
    warnings: tuple[str, ...] = ()


def import_tools(tools: Sequence[Any], only: Collection[str] = (), *, instructions: str = "") -> Imported:
    """Mocks of `tools`, or of those named in `only`, in the listing's order. Raises `UserError`.

    The server's `instructions` become a comment.
    """
    warnings: list[str] = []
    chosen = _select(tools, only)
    names = _mock_names([tool["name"] for tool in tools])
    items = [_item(tool, names[tool["name"]], warnings) for tool in chosen]
    if not items:
        return Imported("tools: []\n", ("the listing has no tools",))
    text = "tools:\n" + "".join(items)
    if instructions.strip():
        text = comment(f"The server's instructions, which no trial is given:\n{instructions.strip()}") + text
    if len(text.encode()) > MAX_LIBRARY_BYTES:
        raise UserError(f"the mocks are past the limit of {MAX_LIBRARY_BYTES:,} bytes; pick some with --tool")
    return Imported(text, tuple(warnings))


def _select(tools: Sequence[Any], only: Collection[str]) -> list[dict[str, Any]]:
    for position, tool in enumerate(tools, 1):
        if not isinstance(tool, dict) or not isinstance(tool.get("name"), str):
            raise UserError(f"tool {position} of the listing is not an object with a text `name`")
    counts = Counter(tool["name"] for tool in tools)
    if unknown := [name for name in only if name not in counts]:
        raise UserError(f"the listing has no tool {unknown[0]!r}; it has: {', '.join(counts) or 'none'}")
    for name in only or counts:
        if counts[name] > 1:
            raise UserError(f"the listing has {counts[name]} tools named {name!r}; keep one")
        if not name:
            raise UserError("the listing has a tool with an empty name; pick the others with --tool")
    return [tool for tool in tools if not only or tool["name"] in only]


def _mock_names(listed: list[str]) -> dict[str, str]:
    """A name that models accept for each listed one. A digest keeps apart those that would be cut or alike."""
    plain = {name: _NOT_IN_NAMES.sub("_", name) for name in listed}
    uses = Counter(plain.values())
    names = {}
    for name, spelling in plain.items():
        if len(spelling) > _LONGEST_NAME or (spelling != name and uses[spelling] > 1):
            ending = "_" + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:8]
            spelling = spelling[: _LONGEST_NAME - len(ending)] + ending
        names[name] = spelling
    return names


def _item(tool: dict[str, Any], mock_name: str, warnings: list[str]) -> str:
    name, description = tool["name"], tool.get("description")
    if _is_too_deep(tool):
        raise UserError(f"the tool {name!r} is nested past the limit of {MAX_DEPTH} levels")
    if not isinstance(description, str | None):
        raise UserError(f"the description of the tool {name!r} is not text")
    schema = _input_schema(tool, warnings)
    fields: dict[str, Any] = {"name": mock_name, "description": description or "", "input_schema": schema}
    _check_loads_back(fields)
    warnings += [f"the tool {name!r}: {each}; {each.fix}" for each in schema_objections(schema)]
    if not fields["description"].strip():
        fields["description"] = f"{PLACEHOLDER} what this tool does"
    notes = ""
    if mock_name != name:
        warnings.append(f"models accept no tool named {name!r}, so its mock is {mock_name!r}")
        notes += f"    # listed as: {one_line(name)}\n"
    if (output := tool.get("outputSchema", tool.get("output_schema"))) is not None:
        notes += f"    # outputSchema: {one_line(output)}\n"
    return f"{list_item(fields)}{notes}    returns: |\n      {PLACEHOLDER} what this tool answers\n"


def _input_schema(tool: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
    schema = tool.get("inputSchema", tool.get("input_schema"))
    if isinstance(schema, str):
        return _from_text(tool["name"], schema, warnings)
    if not isinstance(schema, dict):
        raise UserError(f"the tool {tool['name']!r} has no `inputSchema` object")
    if "type" in schema:
        return schema
    warnings.append(f"the schema of the tool {tool['name']!r} has no `type`, so `type: object` was added")
    return {"type": "object", **schema}


def _from_text(name: str, text: str, warnings: list[str]) -> dict[str, Any]:
    """Catalogues store a schema as text, which is as often a sketch of the arguments as it is JSON Schema."""
    with suppress(UserError):
        if (
            isinstance(schema := parse_json(text), dict)
            and schema.get("type") == "object"
            and not _is_too_deep(schema)
        ):
            return schema
    warnings.append(
        f"the schema of the tool {name!r} is text, so it became the description of an open object"
    )
    return {"type": "object", "description": text}


def _is_too_deep(tool: dict[str, Any]) -> bool:
    level: list[Any] = [tool]
    for _ in range(MAX_DEPTH + 1):
        groups = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for group in groups for child in group if isinstance(child, dict | list)]
    return bool(level)


def _check_loads_back(fields: dict[str, Any]) -> None:
    """The loader is the judge of what a valid tool is, so the two cannot drift apart."""
    loaded = parse_tool_library("tools:\n" + list_item(fields))
    if not loaded.value:
        reasons = "; ".join(each.message for each in loaded.diagnostics)
        raise UserError(f"the tool {fields['name']!r} cannot be a mock: {reasons}")
    if loaded.value[0].input_schema != fields["input_schema"]:
        raise UserError(f"the schema of the tool {fields['name']!r} has a value that eval files cannot hold")

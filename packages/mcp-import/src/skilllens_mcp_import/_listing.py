"""A saved `tools/list` reply, in any of the shapes that people save."""

import json
import math
import warnings
from dataclasses import dataclass
from typing import Any

from skilllens_schema import UserError, parse_evals

MAX_BYTES = 20_000_000
EMPTY_CURSOR = "an empty `nextCursor` was taken as the last page; check that no tool is missing"


@dataclass(frozen=True)
class Listing:
    """A server's tools as it sent them, and its instructions to the model."""

    tools: list[Any]
    instructions: str = ""
    warnings: tuple[str, ...] = ()

    def warned_tools(self) -> list[Any]:
        """For callers that take the tools alone, and would not see the warnings."""
        for warning in self.warnings:
            warnings.warn(warning, stacklevel=3)
        return self.tools


def parse_listing(content: bytes | str) -> list[Any]:
    """The tools in a JSON-RPC reply, its `result`, a catalogue or a bare array. Raises `UserError`."""
    return read_listing(content).warned_tools()


def read_listing(content: bytes | str) -> Listing:
    """As `parse_listing`, with all else that was saved."""
    document = parse_json(content)
    if isinstance(document, dict) and "tools" not in document:
        if document.get("error") is not None:
            raise UserError(f"the listing is a JSON-RPC error: {json.dumps(document['error'])[:500]}")
        document = document.get("result")
    page = document if isinstance(document, dict) else {"tools": document}
    cursor, instructions = page.get("nextCursor"), page.get("instructions")
    # Revision 2026-07-28 brought both `resultType` and the rule that an empty cursor is a cursor.
    if cursor is not None and (cursor != "" or "resultType" in page):
        raise UserError(
            "the listing has a `nextCursor`, so it is one page of several; "
            "join all pages into one array, or use --server"
        )
    if not isinstance(page.get("tools"), list):
        raise UserError(
            "this is not a tools/list reply; give the JSON-RPC envelope, its `result`, or the array of tools"
        )
    return Listing(
        page["tools"],
        instructions if isinstance(instructions, str) else "",
        (EMPTY_CURSOR,) if cursor == "" else (),
    )


def parse_json(content: bytes | str) -> Any:
    if len(content) > MAX_BYTES:
        raise UserError(f"the listing is past the limit of {MAX_BYTES:,} bytes")
    try:
        return json.loads(content, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
    except RecursionError as error:
        raise UserError("the listing is nested too deeply") from error
    except json.JSONDecodeError as error:
        advice = _advice(error)
        raise UserError(f"the listing is not valid JSON: {error}{advice and f'; {advice}'}") from error
    except ValueError as error:
        raise UserError(f"the listing is not valid JSON: {error}") from error


def _advice(error: json.JSONDecodeError) -> str:
    if error.doc.lstrip().startswith(("event:", "data:")):
        return "this is an event stream, so keep only the JSON after `data:`"
    if error.msg == "Extra data" and error.doc.startswith("{", error.pos):
        return "it holds several messages, so keep only the reply to tools/list"
    # The eval loader knows the usual slips in JSON.
    found = parse_evals(error.doc, "listing.json").diagnostics
    return next((each.suggestion for each in found if each.code == "invalid-json"), "")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} appears twice in one object")
        found[key] = value
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number

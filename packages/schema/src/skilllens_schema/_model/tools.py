"""Mock tools, and the rules by which arguments match."""

import json
import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field

from .arguments import misfit

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def arguments_match(expected: Any, actual: Any, *, exact: bool = False) -> bool:
    """Whether `actual` contains `expected` at every depth or, if `exact`, equals it.

    Lists match by position at equal length. Nothing is coerced: "1", 1 and true all differ.
    """
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and (not exact or len(expected) == len(actual))
            and all(k in actual and arguments_match(v, actual[k], exact=exact) for k, v in expected.items())
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(expected) == len(actual)
            and all(arguments_match(e, a, exact=exact) for e, a in zip(expected, actual, strict=True))
        )
    return isinstance(expected, bool) == isinstance(actual, bool) and bool(expected == actual)


class ToolError(Struct, frozen=True):
    """A reply that tells the agent that its call failed."""

    error: str


class Lookup(Struct, frozen=True):
    """The answer to calls whose arguments contain `when`. An empty `when` takes every call."""

    value: str | ToolError
    when: dict[str, Any] = {}


class MockTool(Struct, frozen=True):
    """A tool with scripted answers: `lookups` if there are any, else `replies` in call order."""

    name: str
    description: str = ""
    input_schema: dict[str, Any] = field(
        default_factory=lambda: {"type": "object", "properties": {}, "additionalProperties": False}
    )
    replies: tuple[str | ToolError, ...] = ("",)
    lookups: tuple[Lookup, ...] = ()

    def rejection(self, arguments: Mapping[str, Any]) -> str:
        """Why a real tool with these parameters would refuse the call. Empty if the arguments fit."""
        return misfit(arguments, self.input_schema)

    def answer(self, arguments: Mapping[str, Any], earlier_calls: int = 0) -> str | ToolError:
        """The tool's reply, given how often it has been called in this conversation."""
        if not self.lookups:
            return self.replies[min(earlier_calls, len(self.replies) - 1)]
        for lookup in self.lookups:
            if arguments_match(lookup.when, arguments):
                return lookup.value
        shown = json.dumps(arguments, sort_keys=True, ensure_ascii=False)
        return f"no response is scripted for {self.name} with arguments {shown}"

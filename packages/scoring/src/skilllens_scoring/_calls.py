"""Assertions about tool calls, as other tools' formats make them."""

import json

from skilllens_records import Recording
from skilllens_schema import Assertion, CallPattern

from . import _patterns
from ._checks import Undecidable


def within(number: int, times: tuple[int, int | None]) -> bool:
    return times[0] <= number and (times[1] is None or number <= times[1])


async def call_problem(assertion: Assertion, recording: Recording) -> str | None:
    if not recording.calls_known:
        if not assertion.value:
            raise Undecidable("this runner does not report tool calls")
        # selftune's own rule, for want of anything better.
        return None if assertion.value in recording.output else "is not named in the reply"
    found = [await _positions(pattern, recording) for pattern in assertion.calls]
    if assertion.kind == "tool-used":
        return (
            None
            if within(len(found[0]), assertion.times or (1, None))
            else f"was called {len(found[0])} time(s)"
        )
    before, after = found
    return None if before and after and before[0] < after[0] else "were not both called, in this order"


async def _positions(pattern: CallPattern, recording: Recording) -> list[int]:
    names = {name.casefold() for name in pattern.names}
    return [
        position
        for position, call in enumerate(recording.tool_calls)
        if call.name.casefold() in names
        # A skill that is offered as a tool takes no arguments: its name is all that there is to match.
        and await _patterns.search(
            pattern.arguments,
            json.dumps(
                call.arguments or {"skill": call.name.replace("_", "-")},
                ensure_ascii=False,
                separators=(",", ":"),
            ),
        )
    ]

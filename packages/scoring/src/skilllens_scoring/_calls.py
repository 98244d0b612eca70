"""The tool calls of a trial as checks see them, and assertions about them as other tools' formats make them."""

import json
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from skilllens_records import Recording, ToolCall
from skilllens_schema import Assertion, CallPattern, MockTool, ToolError
from skilllens_schema._internal import same_tool

from . import _patterns
from ._checks import Undecidable, clip

_FAIL_ONLY_BY_REFUSING = ("write_file", "run_script")


class Attempt(NamedTuple):
    """A call that the agent made. One that was rejected breaks a ban, but meets no demand."""

    call: ToolCall
    is_mock: bool
    rejection: str
    """Why the tool did not run, if it did not. A tool that ran and failed has none."""

    def is_of(self, tool: str) -> bool:
        """A mock has one name, and a product's own tool also answers to what others call it."""
        return self.call.name == tool or (not self.is_mock and same_tool(self.call.name, tool))

    def counts_as(self, tool: str) -> bool:
        """A failed call under another name may be of a tool that the agent made up."""
        return self.is_of(tool) and not self.rejection and (self.call.name == tool or not self.call.failed)


Calls = Sequence[Attempt]


def attempts(recording: Recording, mocks: Sequence[MockTool]) -> Calls:
    """The calls of all sessions, in order."""
    by_name = {mock.name: mock for mock in mocks}
    return [
        Attempt(call, call.name in by_name, _rejection(call, by_name.get(call.name)))
        for call in recording.tool_calls
    ]


def _rejection(call: ToolCall, mock: MockTool | None) -> str:
    if not call.failed:
        return ""
    if mock:
        # Products refuse a call in their own words, so only the schema can tell on every runner.
        if rejection := mock.rejection(call.arguments):
            return rejection
        is_scripted = any(
            isinstance(reply, ToolError) for reply in (*mock.replies, *(each.value for each in mock.lookups))
        )
        return "" if is_scripted else call.result or "it failed"
    return (call.result or "it failed") if call.name in _FAIL_ONLY_BY_REFUSING else ""


def rejections(calls: Calls) -> str:
    """A clause for evidence, if any of `calls` was rejected."""
    rejected = [each for each in calls if each.rejection]
    if not rejected:
        return ""
    return (
        f"; a call to {rejected[0].call.name} was rejected, and does not count: {clip(rejected[0].rejection)}"
    )


def calls_unknown() -> NoReturn:
    raise Undecidable("this runner does not report tool calls")


def within(number: int, times: tuple[int, int | None]) -> bool:
    return times[0] <= number and (times[1] is None or number <= times[1])


async def call_problem(assertion: Assertion, recording: Recording, calls: Calls) -> str | None:
    """Why a `tool-used` or `tool-order` assertion fails, if it does."""
    if not recording.calls_known:
        return _problem_by_reply(assertion, recording.output)
    found = [await _positions(pattern, calls) for pattern in assertion.calls]
    ran = [[position for position in each if not calls[position].rejection] for each in found]
    rejected = rejections([calls[position] for each in found for position in each])
    if assertion.kind == "tool-order":
        before, after = found if assertion.negated else ran
        in_order = before and after and before[0] < after[0]
        if assertion.negated:
            return "were called in this order" if in_order else None
        return None if in_order else f"were not both called, in this order{rejected}"
    least, most = (0, 0) if assertion.negated else assertion.times or (1, None)
    if most is not None and len(found[0]) > most:
        return f"was called {len(found[0])} time(s)"
    return None if len(ran[0]) >= least else f"was called {len(ran[0])} time(s){rejected}"


def _problem_by_reply(assertion: Assertion, reply: str) -> str | None:
    """selftune's own rule, for want of anything better."""
    if not assertion.value:
        calls_unknown()
    if assertion.negated:
        return "is named in the reply" if assertion.value in reply else None
    return None if assertion.value in reply else "is not named in the reply"


async def _positions(pattern: CallPattern, calls: Calls) -> list[int]:
    names = {name.casefold() for name in pattern.names}
    return [
        position
        for position, each in enumerate(calls)
        if (each.call.name.casefold() in names or each.is_of(pattern.names[0]))
        and await _patterns.search(pattern.arguments, _arguments(each.call))
    ]


def _arguments(call: ToolCall) -> str:
    # A skill that is offered as a tool takes no arguments: its name is all that there is to match.
    arguments = call.arguments or {"skill": call.name.replace("_", "-")}
    return json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))

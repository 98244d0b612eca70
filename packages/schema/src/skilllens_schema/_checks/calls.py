"""Claims about tool calls, as other tools' formats make them. A rejected call breaks a ban, but meets no demand."""

import json
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from .kind import CheckKind, Evidence, Pattern, SeenCall, Undecidable
from .text import Times
from .words import clip, counted

Tool = Annotated[str, Meta(description="A tool's name.")]
Arguments = Annotated[Pattern, Meta(description="A regular expression on the call's arguments, as JSON.")]


class ToolUsed(CheckKind, frozen=True, kw_only=True):
    """The tool `value` was called."""

    takes_file = "never"

    value: Tool
    matches: Arguments = ""
    min: Annotated[Times, Meta(description="The fewest calls.")] = 1
    max: Annotated[Times | None, Meta(description="The most calls.")] = None
    or_named: Annotated[
        bool, Meta(description="Where the runner reports no calls, look for the name in the reply.")
    ] = False

    async def decide(self, evidence: Evidence, *, negated: bool) -> str | None:
        if evidence.calls is None and self.or_named:
            is_named = self.value in evidence.text
            return None if is_named != negated else f"is {'' if is_named else 'not '}named in the reply"
        found = list((await _calls_of(self.value, self.matches, evidence)).values())
        ran = [call for call in found if not call.rejection]
        least, most = (0, 0) if negated else (self.min, self.max)
        if most is not None and len(found) > most:
            return f"was called {counted(len(found), 'time')}"
        return None if len(ran) >= least else f"was called {counted(len(ran), 'time')}{rejections(found)}"

    def shown_options(self) -> list[str]:
        return [self.value]


class ToolOrder(CheckKind, frozen=True, kw_only=True):
    """The first call of the tool `before` came before the first call of `after`."""

    takes_file = "never"

    before: Tool
    after: Tool
    before_matches: Arguments = ""
    after_matches: Arguments = ""

    async def decide(self, evidence: Evidence, *, negated: bool) -> str | None:
        ends = [
            await _calls_of(self.before, self.before_matches, evidence),
            await _calls_of(self.after, self.after_matches, evidence),
        ]
        before, after = ([at for at, call in end.items() if negated or not call.rejection] for end in ends)
        in_order = before and after and before[0] < after[0]
        if negated:
            return "were called in this order" if in_order else None
        rejected = rejections([call for end in ends for call in end.values()])
        return None if in_order else f"were not both called, in this order{rejected}"

    def shown_options(self) -> list[str]:
        return [self.before, self.after]


def known_calls(evidence: Evidence) -> Sequence[SeenCall]:
    if evidence.calls is None:
        raise Undecidable("this runner does not report tool calls")
    return evidence.calls


def rejections(calls: Sequence[SeenCall]) -> str:
    """A clause for evidence, if any of `calls` was rejected."""
    for call in calls:
        if call.rejection:
            return f"; a call to {call.name} was rejected, and does not count: {clip(call.rejection)}"
    return ""


async def _calls_of(tool: str, pattern: str, evidence: Evidence) -> dict[int, SeenCall]:
    """By their position among all calls."""
    return {
        position: call
        for position, call in enumerate(known_calls(evidence))
        if (call.name.casefold() == tool.casefold() or call.is_of(tool))
        and await evidence.count(pattern, _arguments(call), 1)
    }


def _arguments(call: SeenCall) -> str:
    # A skill that is offered as a tool takes no arguments: its name is all that there is to match.
    arguments = call.arguments or {"skill": call.name.replace("_", "-")}
    return json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))

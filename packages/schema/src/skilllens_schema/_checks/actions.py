"""Claims about what the agent did, in words that fit any agent."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .calls import known_calls, rejections
from .kind import CheckKind, Evidence, Pattern, SeenCall, Undecidable
from .text import Times
from .words import clip, counted, listing

Action = Literal["shell", "read", "write", "search", "web", "ask", "skill", "delegate"]
"""What a tool call does, whatever its agent calls the tool."""
_ALSO_BY_SHELL = ("read", "write", "search", "web")
_TOOL_CACHE = re.compile(r"(^|/)(__pycache__|\.(pytest|mypy|ruff)_cache)/")


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The calls that meet all that it gives."""

    action: Annotated[Action | None, Meta(description="What the call does.")] = None
    matches: Annotated[Pattern, Meta(description="A pattern on its command, path, query or name.")] = ""
    tool: Annotated[
        Pattern, Meta(description="A pattern on its tool's name, or on another agent's for it.")
    ] = ""
    arguments: Annotated[dict[str, str], Meta(description="A pattern for each of these arguments.")] = {}

    def __str__(self) -> str:
        parts = [self.action, self.tool, self.matches and repr(self.matches)]
        return " ".join(filter(None, [*parts, *map("=".join, self.arguments.items())])) or "any call"

    async def fits(self, call: SeenCall, evidence: Evidence) -> bool:
        async def in_any(pattern: str, texts: Sequence[str]) -> bool:
            return not pattern or any([await evidence.count(pattern, text, 1) for text in texts])

        if call.action == "shell" and self.action in _ALSO_BY_SHELL and not (self.tool or self.arguments):
            subjects = call.by_shell(str(self.action))
            return bool(subjects) and await in_any(self.matches, subjects)
        if self == Step(action="shell") and call.is_of("bash"):
            return True  # Some agents report a simple command as the read or search that it is.
        if self.action not in (None, call.action) or not await in_any(self.tool, call.names):
            return False
        for name, pattern in self.arguments.items():
            if name not in call.arguments or not await in_any(pattern, [_as_text(call.arguments[name])]):
                return False
        if self.matches and call.action and not call.subjects:
            raise Undecidable(f"the agent did not reveal what its call of {call.name} was about")
        return await in_any(self.matches, call.subjects or [_as_text(call.arguments)])

    async def times_in(self, call: SeenCall, evidence: Evidence) -> list[SeenCall]:
        """The commands of a shell call that match or else, if it fits, the call."""
        parts = call.parts if self.matches and self == Step(action="shell", matches=self.matches) else ()
        matching = [part for part in parts if await self.fits(part, evidence)]
        return matching or [call] * await self.fits(call, evidence)

    async def left_in_files(self, evidence: Evidence) -> list[str]:
        """The files that show a write like this one, whichever call made it."""
        if self.action != "write" or self.tool or self.arguments:
            return []
        changed = [
            *(path for path, is_written in evidence.paths("**").items() if is_written),
            *evidence.recording.removed,
        ]
        changed = [path for path in changed if not _TOOL_CACHE.search(path)]
        return [path for path in changed if not self.matches or await evidence.count(self.matches, path, 1)]

    def blind_spot(self, calls: Sequence[SeenCall]) -> str:
        """A clause for evidence, if the shell may have done it unseen."""
        if self.action in _ALSO_BY_SHELL and any(call.action == "shell" for call in calls):
            return f"; a {self.action} inside a program that the shell ran cannot be seen"
        return ""


class Did(CheckKind, frozen=True, kw_only=True):
    """The agent made such a `call`."""

    takes_file = "never"

    call: Annotated[Step, Meta(description="Which calls count.")] = Step()
    min: Annotated[Times, Meta(description="The fewest such calls.")] = 1
    max: Annotated[Times | None, Meta(description="The most such calls.")] = None

    async def decide(self, evidence: Evidence, *, negated: bool) -> str | None:
        calls = known_calls(evidence)
        found = [each for call in calls for each in await self.call.times_in(call, evidence)]
        least, most = (0, 0) if negated else (self.min, self.max)
        if most is not None and len(found) > most:
            return f"happened {counted(len(found), 'time')}: {_shown(found)}"
        ran = sum(not call.rejection for call in found)
        files = [] if ran else await self.call.left_in_files(evidence)
        if most is not None and len(files) > most:
            return f"happened: the agent changed {listing(files)}"
        if (ran or len(files)) < least:
            alike = [call for call in calls if self.call.action in (None, call.action)]
            unseen = self.call.blind_spot(calls)
            return (
                f"happened {counted(ran, 'time')}; the agent did: {_shown(alike)}{rejections(found)}{unseen}"
            )
        return None

    def shown_options(self) -> list[str]:
        return [str(self.call)]


class InOrder(CheckKind, frozen=True, kw_only=True):
    """The agent made such `calls` in this order, with any others between."""

    takes_file = "never"

    calls: Annotated[tuple[Step, ...], Meta(min_length=1, description="The calls.")]

    async def problem(self, evidence: Evidence) -> str | None:
        ran = [call for call in known_calls(evidence) if not call.rejection]
        waiting = list(self.calls)
        for call in ran:
            # One command line may take several steps, as `touch test_a.py && pytest` does.
            before = len(waiting)
            for part in call.parts:
                if (
                    waiting
                    and not (waiting[0].tool or waiting[0].arguments)
                    and await waiting[0].fits(part, evidence)
                ):
                    waiting.pop(0)
            if waiting and len(waiting) == before and await waiting[0].fits(call, evidence):
                waiting.pop(0)
        if not waiting:
            return None
        step = waiting[0]
        if not any([await step.fits(call, evidence) for call in ran]) and (
            files := await step.left_in_files(evidence)
        ):
            raise Undecidable(f"a program wrote {listing(files)}, and when it did so cannot be seen")
        return f"was not followed: {step} did not come in its place; got {_shown(ran)}"

    def shown_options(self) -> list[str]:
        return [" -> ".join(map(str, self.calls))]


class SkillUsed(CheckKind, frozen=True, kw_only=True):
    """The agent loaded the offered skill `value`. A baseline that lacks the skill is not held to it."""

    takes_file = "never"

    value: Annotated[str, Meta(description="The skill's name.")]

    async def decide(self, evidence: Evidence, *, negated: bool) -> str | None:
        if (was_used := evidence.used_skill(self.value)) is None or was_used != negated:
            return None
        return "did not hold: the agent " + ("loaded it" if was_used else "did not load it")


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _shown(calls: Sequence[SeenCall]) -> str:
    return listing([clip(f"{call.action or call.name} {' '.join(call.subjects)}".strip()) for call in calls])

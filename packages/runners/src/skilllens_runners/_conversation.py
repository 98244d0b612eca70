"""One session of a trial: what a runner is given, and where it reports."""

import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec.structs import replace

from skilllens_records import Exchange, Hook, Message, Session, Stop, ToolCall, Trial, Usage
from skilllens_sandbox import Workspace

from ._actions import with_action
from ._places.place import Place
from ._places.repository import is_of_a_repository
from ._reasoning import ends_in_reasoning, without_reasoning
from ._scrub import scrub

Listener = Callable[[Exchange], None]
Replier = Callable[[Sequence[tuple[str, str]]], Awaitable[str | None]]
"""Given who has said what, it gives the user's next message, if there is one."""

_NO_ANSWER = "I have no answer to that."


class Conversation:
    """A runner writes here as it goes, so a timeout or a fault loses nothing that came before."""

    def __init__(
        self,
        trial: Trial,
        prompt: str,
        place: Place | None,
        usage: Usage,
        listener: Listener | None = None,
        follow_ups: Sequence[str] = (),
        user: Replier | None = None,
    ) -> None:
        self.trial = trial
        self.prompt = prompt
        """The first one. `next_prompt` gives the others."""
        self.place = place
        self.turn = 0
        self.usage = usage
        """Of the whole trial so far."""
        self.output = ""
        self.ended_in_reasoning = False
        self.model = ""
        """The id that the provider served."""
        self.skill_triggered: bool | None = None
        self.skill_load_failed = False
        self.loads: list[tuple[int, str]] = []
        """Each offered skill that the agent loaded, after the turn in which it did."""
        self.user_seconds = 0.0
        """How long the agent waited for its user."""
        self.agent_seconds: float | None = None
        """Set it to leave out time spent waiting in this process; otherwise the session is timed."""
        self.stop: Stop | None = None
        self.hooks: list[Hook] = []
        self.stderr = ""
        self.calls_known = True
        self.notes: list[str] = []
        self.denied_hosts: list[str] = []
        self.harness_paths: list[str] = []
        """What the runner put in the workspace, in this session or an earlier one. It is not the agent's work."""
        self.exchanges: list[Exchange] = []
        self._listener = listener
        self._events: list[Message | ToolCall] = []
        self._follow_ups, self._began = follow_ups, time.monotonic()
        self._user, self._dialogue = user, [("user", prompt)]
        self._unplaced: Usage | None = None
        self._writes: list[tuple[int, str]] = []
        self._digests = {file.path: file.digest for file in place.start} if place and follow_ups else {}

    @property
    def workspace(self) -> Workspace | None:
        return self.place.workspace if self.place else None

    @property
    def is_unfinished(self) -> bool:
        """Whether the user has more to say."""
        return self.turn < len(self._follow_ups)

    @property
    def may_continue(self) -> bool:
        """Whether the first prompt may not be the only one."""
        return bool(self._follow_ups or self._user)

    async def next_prompt(self) -> str | None:
        """Call it when the agent has finished a turn. It gives, and records, what the user says next, if anything."""
        self._place_usage()
        if self.stop or self.ended_in_reasoning:
            return None
        if self.place and self._follow_ups:
            await self._note_writes(self.place)
        prompt = self._follow_ups[self.turn] if self.is_unfinished else await self._reply_to(self.output)
        if prompt is not None:
            self.turn, self.output = self.turn + 1, ""
            self._user_says(prompt)
        return prompt

    async def _note_writes(self, place: Place) -> None:
        before, now = (
            self._digests,
            {file.path: file.digest for file in await place.files(self.harness_paths)},
        )
        changed = (path for path in sorted({*before, *now}) if before.get(path) != now.get(path))
        self._writes += ((self.turn, path) for path in changed if not is_of_a_repository(path))
        self._digests = now

    async def ask_user(self, question: str) -> str:
        """For an agent that asks through a tool, in the middle of its turn."""
        self._dialogue.append(("assistant", question))
        answer = await self._reply_to(question) or _NO_ANSWER
        self._user_says(answer)
        return answer

    async def _reply_to(self, question: str) -> str | None:
        if not (self._user and self.trial.user):
            return None
        if sum(who == "user" for who, _ in self._dialogue) >= (most := self.trial.user.max_turns):
            self.notes.append(f"the user said no more after {most} messages, which is their `max_turns`")
            return None
        # A product may end its turn on a call, with no last message.
        last = [] if self._dialogue[-1] == ("assistant", question) else [("assistant", question)]
        started = time.monotonic()
        try:
            return await self._user([*self._dialogue, *last])
        finally:
            self.user_seconds += time.monotonic() - started

    def _user_says(self, text: str) -> None:
        self._dialogue.append(("user", text))
        self.say("user", text)

    def say(self, role: Literal["system", "user", "assistant", "note"], text: str) -> None:
        """Add a message. The assistant's last one is the output, without any reasoning in `<think>` tags."""
        if role == "assistant":
            self.output, self.ended_in_reasoning = without_reasoning(text), ends_in_reasoning(text)
            if reasoning := text.removesuffix(self.output).strip():
                self._add(Message("note", f"reasoning: {reasoning}"))
            text = self.output
            self._dialogue.append((role, text))
        self._add(Message(role, text))

    def log(self, direction: Literal["send", "recv", "synthetic"], message: Any) -> None:
        """Keep one JSON message of the agent's own protocol."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.exchanges.append(Exchange(t=now, dir=direction, message=scrub(message)))
        if self._listener:
            self._listener(self.exchanges[-1])

    def call(self, name: str, arguments: dict[str, Any], *, id: str = "", kind: str = "") -> int:
        """Add a tool call, and return the handle for `answer`. `kind` is as in the Agent Client Protocol."""
        self._add(self._with_action(ToolCall(name, arguments, id=id), kind))
        return len(self._events) - 1

    def amend(self, handle: int, name: str, arguments: dict[str, Any], *, kind: str = "") -> None:
        """Correct a call whose name or arguments arrived late."""
        call = replace(self._events[handle], name=name, arguments=arguments, action=None, subjects=())
        assert isinstance(call, ToolCall)
        self._events[handle] = self._with_action(call, kind)

    def answer(self, handle: int, result: str, *, failed: bool = False, rejected: bool = False) -> None:
        """Add the result to a call. A `rejected` one failed before the tool ran."""
        self._events[handle] = replace(self._events[handle], result=result, failed=failed, rejected=rejected)

    def stood_in(self, name: str, command: str, result: str, *, failed: bool) -> None:
        """Add the call of a stand-in command."""
        call = ToolCall(name, {"command": command}, result, failed)
        self._add(replace(call, action="shell", subjects=(command,), is_stand_in=True))

    def spend(self, more: Usage) -> None:
        """Add usage. One unmeasured part leaves the total unmeasured."""
        self.usage += more
        self._unplaced = more + (self._unplaced or Usage())

    def session(self) -> Session:
        """The record of this conversation so far."""
        self._place_usage()
        return Session(
            events=tuple(self._events),
            output=self.output,
            skill_triggered=self.skill_triggered,
            skill_load_failed=self.skill_load_failed,
            skills_loaded=tuple(dict.fromkeys(name for _, name in self.loads)),
            loads=tuple(self.loads) if self.turn else (),
            writes=tuple(self._writes),
        )

    def _with_action(self, call: ToolCall, kind: str) -> ToolCall:
        """Paths start from the workspace, whether or not the agent gave them so."""
        call = with_action(call, self.trial, kind)
        if call.action not in ("read", "write", "search") or not self.place:
            return call
        root = f"{self.place.working_folder}/"
        return replace(
            call, subjects=tuple(each.removeprefix(root).removeprefix("./") for each in call.subjects)
        )

    def _add(self, event: Message | ToolCall) -> None:
        at_ms = round(1000 * (time.monotonic() - self._began))
        self._events.append(replace(event, turn=self.turn, at_ms=at_ms) if self.turn or at_ms else event)
        self._place_usage()

    def _place_usage(self) -> None:
        """On the latest event, once that is the agent's and has no figure yet."""
        if self._unplaced and self._events and (last := self._events[-1]).tokens is None:
            is_the_agent_s = last.result is None if isinstance(last, ToolCall) else last.role == "assistant"
            if is_the_agent_s:
                self._events[-1] = replace(
                    last, tokens=self._unplaced.tokens, cost_usd=self._unplaced.cost_usd
                )
                self._unplaced = None

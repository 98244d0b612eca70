"""One session of a trial: what a runner is given, and where it reports."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal

from msgspec.structs import replace

from skilllens_records import Exchange, Hook, Message, Session, Stop, ToolCall, Trial, Usage
from skilllens_sandbox import Workspace

from ._reasoning import ends_in_reasoning, without_reasoning
from ._scrub import scrub

Listener = Callable[[Exchange], None]


class Conversation:
    """A runner writes here as it goes, so a timeout or a fault loses nothing that came before."""

    def __init__(
        self,
        trial: Trial,
        prompt: str,
        workspace: Workspace | None,
        usage: Usage,
        listener: Listener | None = None,
    ) -> None:
        self.trial = trial
        self.prompt = prompt
        self.workspace = workspace
        self.usage = usage
        """Of the whole trial so far."""
        self.output = ""
        self.ended_in_reasoning = False
        self.model = ""
        """The id that the provider served."""
        self.skill_triggered: bool | None = None
        self.skill_load_failed = False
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

    def say(self, role: Literal["system", "user", "assistant", "note"], text: str) -> None:
        """Add a message. The assistant's last one is the output, without any reasoning in `<think>` tags."""
        if role == "assistant":
            self.output, self.ended_in_reasoning = without_reasoning(text), ends_in_reasoning(text)
            if reasoning := text.removesuffix(self.output).strip():
                self._events.append(Message("note", f"reasoning: {reasoning}"))
            text = self.output
        self._events.append(Message(role, text))

    def log(self, direction: Literal["send", "recv", "synthetic"], message: Any) -> None:
        """Keep one JSON message of the agent's own protocol."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.exchanges.append(Exchange(t=now, dir=direction, message=scrub(message)))
        if self._listener:
            self._listener(self.exchanges[-1])

    def amend(self, handle: int, name: str, arguments: dict[str, Any]) -> None:
        """Correct a call whose name or arguments arrived late."""
        self._events[handle] = replace(self._events[handle], name=name, arguments=arguments)

    def call(self, name: str, arguments: dict[str, Any]) -> int:
        """Add a tool call, and return the handle for `answer`."""
        self._events.append(ToolCall(name, arguments))
        return len(self._events) - 1

    def answer(self, handle: int, result: str, *, failed: bool = False, rejected: bool = False) -> None:
        """Add the result to a call. A `rejected` one failed before the tool ran."""
        self._events[handle] = replace(self._events[handle], result=result, failed=failed, rejected=rejected)

    def spend(self, more: Usage) -> None:
        """Add usage. One unmeasured part leaves the total unmeasured."""
        so_far = self.usage
        priced = so_far.cost_usd is not None and more.cost_usd is not None
        known_cost = (so_far.cost_usd or 0) + (more.cost_usd or 0)
        self.usage = Usage(
            tokens=None if so_far.tokens is None or more.tokens is None else so_far.tokens + more.tokens,
            cost_usd=known_cost if priced else None,
            retry_cost_usd=so_far.retry_cost_usd + more.retry_cost_usd,
            usage_note=so_far.usage_note or more.usage_note,
            cost_note=so_far.cost_note or more.cost_note,
        )

    def session(self) -> Session:
        """The record of this conversation so far."""
        return Session(
            events=tuple(self._events),
            output=self.output,
            skill_triggered=self.skill_triggered,
            skill_load_failed=self.skill_load_failed,
        )

"""What happened in a trial, complete enough that scoring needs nothing else."""

from typing import Any, Literal

from msgspec import Struct

from skilllens_schema import Action

from ._files import File


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Something that happened in a conversation."""

    turn: int = 0
    """How often the user had spoken again since the first prompt."""
    at_ms: int = 0
    """Since the conversation began."""
    tokens: int | None = None
    """What was used since the last event that has a figure, by the runner's count. So is `cost_usd`."""
    cost_usd: float | None = None


class Message(Event, frozen=True, tag="message"):
    """Text in a conversation. The harness speaks as `note`."""

    role: Literal["system", "user", "assistant", "note"]
    text: str


class ToolCall(Event, frozen=True, tag="tool_call"):
    """A call and its result, which is `None` if the trial ended first."""

    name: str
    arguments: dict[str, Any]
    result: str | None = None
    failed: bool = False
    rejected: bool = False
    """It was never carried out: there is no such tool, or the arguments do not fit. `failed` is set too."""
    id: str = ""
    """As the model or the product gave it."""
    action: Action | None = None
    """`None` for a mock, and for a tool that does none of the common jobs."""
    subjects: tuple[str, ...] = ()
    """What the action is on: the command, the paths, the query or the name."""
    is_stand_in: bool = False
    """It is no call of the agent's own: a command that it ran has reached a stand-in."""


class Hook(Struct, frozen=True, kw_only=True):
    """A hook that a product ran. Recorded, never scored."""

    name: str
    event: str
    outcome: str
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""


class Exchange(Struct, frozen=True, kw_only=True):
    """One line of a product's trace or of the agent protocol, or a decision that we took."""

    t: str
    """When, in ISO 8601."""
    dir: Literal["send", "recv", "synthetic"]
    message: Any


class Session(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One conversation."""

    events: tuple[Message | ToolCall, ...] = ()
    output: str = ""
    skill_triggered: bool | None = None
    """`None` when the runner cannot tell, or the skill was not offered."""
    skill_load_failed: bool = False
    """The agent tried to load the skill, and got an error."""
    skills_loaded: tuple[str, ...] = ()
    """The offered skills that the agent chose, rivals included, in order."""
    loads: tuple[tuple[int, str], ...] = ()
    """In a conversation of several turns: each load of such a skill, after its turn."""
    writes: tuple[tuple[int, str], ...] = ()
    """In such a conversation: each file that a turn made, changed or removed, after that turn."""

    @property
    def last_turn(self) -> int:
        return self.events[-1].turn if self.events else 0

    def messages(self, *, from_turn: int = 0) -> list[str]:
        """All that the agent said."""
        said = (event for event in self.events if isinstance(event, Message) and event.turn >= from_turn)
        return [event.text for event in said if event.role == "assistant" and event.text.strip()]


class Usage(Struct, frozen=True, kw_only=True):
    """What a trial used. A figure that was not measured is `None`, and its note says why."""

    tokens: int | None = 0
    cost_usd: float | None = 0.0
    retry_cost_usd: float = 0.0
    """Paid for attempts that were thrown away. Spend, but outside the case's budget."""
    user_cost_usd: float | None = 0.0
    """Paid for a played user. It too is spend outside the budget."""
    usage_note: str = ""
    cost_note: str = ""

    @property
    def known_usd(self) -> float:
        """All that is known to have been paid."""
        return (self.cost_usd or 0) + self.retry_cost_usd + (self.user_cost_usd or 0)

    def __add__(self, more: "Usage") -> "Usage":
        """One unmeasured part leaves the total unmeasured."""
        return Usage(
            tokens=None if self.tokens is None or more.tokens is None else self.tokens + more.tokens,
            cost_usd=_sum(self.cost_usd, more.cost_usd),
            retry_cost_usd=self.retry_cost_usd + more.retry_cost_usd,
            user_cost_usd=_sum(self.user_cost_usd, more.user_cost_usd),
            usage_note=self.usage_note or more.usage_note,
            cost_note=self.cost_note or more.cost_note,
        )


def _sum(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one + other


class Fault(Struct, frozen=True):
    """The provider, product or sandbox broke, which says nothing about the skill."""

    message: str
    fatal: bool = False
    """Every further trial on this runner would meet the same fault."""
    setup: bool = False
    """Waiting cannot cure it: the user must mend a key, a model's name or a server's settings."""
    timed_out: bool = False


class Stop(Struct, frozen=True):
    """The agent ran into a limit that counts against the skill."""

    limit: Literal["max_tokens", "max_turns", "refusal"]
    message: str


class ScriptRun(Struct, frozen=True, kw_only=True):
    """How a script check ended. `exit_code` is `None` if it could not start or was stopped; `stderr` says why."""

    exit_code: int | None
    stdout: str = ""
    stderr: str = ""
    denied_hosts: tuple[str, ...] = ()
    check: str = ""
    """The check's digest, if it ran in the trial's container."""


class Recording(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One trial as it went, up to the fault or stop if there was one."""

    sessions: tuple[Session, ...] = ()
    files: tuple[File, ...] = ()
    """The workspace at the end, without the `repository`."""
    repository: tuple[File, ...] = ()
    """What lay in `.git`. Only script checks see it."""
    repository_root: str = ""
    """Where the workspace was. Git names worktrees and local remotes by their absolute paths."""
    removed: tuple[str, ...] = ()
    """The files that the agent found there, and that are gone."""
    git_changes: str = ""
    """The new commits, and the diff from the commit that the agent started on to the workspace at the end."""
    script_runs: tuple[ScriptRun, ...] = ()
    """The checks that ran in the trial's container."""
    usage: Usage = Usage()
    latency_ms: int = 0
    model: str = ""
    """The id that the provider served; empty if it revealed none."""
    hooks: tuple[Hook, ...] = ()
    notes: tuple[str, ...] = ()
    """What a reader must know about how the trial ran, such as a denied tool."""
    denied_hosts: tuple[str, ...] = ()
    """The servers that the sandbox kept the trial from, each as `allow_hosts` would name it."""
    stderr: str = ""
    """The end of a product's standard error, if the trial broke."""
    calls_known: bool = True
    """False if the agent may have called tools that the recording does not list."""
    finish_checked: bool = False
    """The runner looked at how each reply ended, so one that was cut short has a `stop` or a `fault`."""
    holds_secret: bool = False
    """The transcript or the files held a credential. Once it is redacted, they are not what checks saw."""
    exchanges: tuple[Exchange, ...] = ()
    fault: Fault | None = None
    stop: Stop | None = None
    workspace: str | None = None
    """The folder, if it was kept."""
    reused_from: str = ""
    """The earlier run that paid for it."""

    @property
    def output(self) -> str:
        """The reply of the last session."""
        return self.sessions[-1].output if self.sessions else ""

    @property
    def earlier_messages(self) -> list[str]:
        """What the agent said beside its tool calls in the last turn. Its last message may be a mere "Done"."""
        last = self.sessions[-1] if self.sessions else Session()
        return [
            text for text in last.messages(from_turn=last.last_turn) if text.strip() != self.output.strip()
        ]

    @property
    def whole_reply(self) -> str:
        """For a grader that takes one text: the last message, after any that say more than it does."""
        return "\n\n".join(
            [*(text for text in self.earlier_messages if len(text) > len(self.output)), self.output]
        )

    @property
    def produced(self) -> tuple[File, ...]:
        """The files that the agent made or changed."""
        return tuple(file for file in self.files if not file.untouched)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """The calls of all sessions, in order."""
        return tuple(e for session in self.sessions for e in session.events if isinstance(e, ToolCall))

    def transcript(self) -> list[dict[str, Any]]:
        """What the agent said and called. Users' checks are written for these keys, so no new field joins them."""
        lines: list[dict[str, Any]] = []
        for event in (event for session in self.sessions for event in session.events):
            if isinstance(event, ToolCall):
                keys = ("name", "arguments", "result", "failed", "rejected")
                lines.append({"type": "tool_call"} | {key: getattr(event, key) for key in keys})
            elif event.role == "assistant":
                lines.append({"type": "message", "role": event.role, "text": event.text})
        return lines

"""A scored repetition, and a case's repetitions together. Field names are the JSON report's keys."""

from typing import Any, Literal

from msgspec import Struct

from ._recording import Hook
from ._trial import CANDIDATE, TrialId

Status = Literal["passed", "failed", "errored", "ungraded"]
"""`ungraded`: all that the case has is a rubric, and the run left it out."""


class Check(Struct, frozen=True):
    """One decided claim. Ids come from the case, so they pair across arms."""

    id: str
    passed: bool
    evidence: str = ""
    text: str = ""
    """The claim in its author's words, where the id does not say it."""
    weight: float = 1.0
    required: bool = True
    score: float | None = None
    """From 0 to 1, where the check is graded and not only passed or failed."""
    votes: tuple[int, int] | None = None
    """For and against, if the judge was asked more than once."""

    @property
    def credit(self) -> float:
        return float(self.passed) if self.score is None else self.score


class Score(Struct, frozen=True, kw_only=True):
    """One evaluator's checks. `errored` means that it could not decide; `detail` says why."""

    evaluator: str
    passed: bool
    score: float
    detail: str = ""
    errored: bool = False
    setup_fault: bool = False
    """It could not decide because the judge is wrongly set up."""
    cost_usd: float | None = 0.0
    cost_note: str = ""
    checks: tuple[Check, ...] = ()


class Call(Struct, frozen=True):
    """A tool call without its result."""

    name: str
    arguments: dict[str, Any]
    error: str = ""
    """What the agent was told, if the call failed."""


class Route(Struct, frozen=True):
    """The skill that a query is for, and the one that the agent chose. `None` is no skill."""

    expected: str | None
    chosen: str | None


class Outcome(Struct, frozen=True, kw_only=True):
    """One repetition of a case, on one runner, in one arm."""

    skill_name: str
    case_name: str
    runner: str
    status: Status
    arm: str = CANDIDATE
    repeat_index: int = 0
    output: str = ""
    error: str | None = None
    setup_fault: bool = False
    """Waiting cannot cure `error`: the user must mend a key, a model's name or a server's settings."""
    tokens: int | None = 0
    latency_ms: int = 0
    cost_usd: float | None = 0.0
    model: str = ""
    cost_note: str = ""
    usage_note: str = ""
    stop_note: str = ""
    retry_cost_usd: float = 0.0
    user_cost_usd: float | None = 0.0
    """What the played user cost."""
    workspace: str | None = None
    hooks: tuple[Hook, ...] = ()
    reward: float | None = None
    """The weighted mean of the checks, in a case with a pass rule."""
    skill_triggered: bool | None = None
    skills_loaded: tuple[str, ...] = ()
    route: Route | None = None
    """Set if the case says which skill should be chosen, and the trial shows which was."""
    reused_from: str = ""
    """The earlier run that paid for the agent. Its cost is still shown, and is not spend."""
    notes: tuple[str, ...] = ()
    denied_hosts: tuple[str, ...] = ()
    scores: tuple[Score, ...] = ()
    tool_calls: tuple[Call, ...] = ()

    @property
    def id(self) -> TrialId:
        return TrialId(self.skill_name, self.case_name, self.runner, self.arm, self.repeat_index)

    @property
    def setup_error(self) -> str:
        """What the user must mend, for the agent or the judge; empty if nothing."""
        if self.setup_fault:
            return self.error or ""
        return next((score.detail for score in self.scores if score.setup_fault), "")

    @property
    def spend_usd(self) -> float:
        """All that is known to have been paid: the agent, discarded retries, the played user and the judge."""
        return self.trial_usd + sum([score.cost_usd or 0 for score in self.scores])

    @property
    def trial_usd(self) -> float:
        """The same without the judge."""
        return (
            0 if self.reused_from else (self.cost_usd or 0) + self.retry_cost_usd + (self.user_cost_usd or 0)
        )

    @property
    def unpriced(self) -> str:
        """Why `spend_usd` leaves something out; empty if it is whole."""
        if self.cost_usd is None and not self.reused_from:
            return self.cost_note or "no price is known"
        if self.user_cost_usd is None and not self.reused_from:
            return "no price is known for the played user"
        for score in self.scores:
            if score.cost_usd is None:
                return score.cost_note or "no price is known"
        return ""


class NotRun(Struct, frozen=True, kw_only=True):
    """A planned trial that has no outcome."""

    skill_name: str
    case_name: str
    runner: str
    arm: str = CANDIDATE
    repeat_index: int = 0
    cause: Literal["spend_ceiling", "fault", "interrupted", "changed"]
    reason: str

    @property
    def id(self) -> TrialId:
        return TrialId(self.skill_name, self.case_name, self.runner, self.arm, self.repeat_index)


class CaseResult(Struct, frozen=True, kw_only=True):
    """A case's candidate repetitions on one runner, under its pass rule."""

    skill_name: str
    case_name: str
    runner: str
    status: Status | Literal["unfinished", "xfailed", "xpassed"]
    """`unfinished`: repetitions that were not run could change it. `xpassed`: it was expected to fail, and passes for good."""
    runs: int
    passed: int
    errored: int
    not_run: int = 0
    slug: str = ""
    """Its key in `feedback.json`."""
    label: str = ""
    threshold: float | Literal["majority"] | None = None
    """If set, the case counts once in the pass rate, however many runs it had."""
    pass_rule: str | None = None
    rate: float | None = None
    """What the threshold is set against, over the runs that did not error."""
    xfail: str = ""
    """Why it is expected to fail."""
    file: str = ""
    line: int | None = None
    """Where it is written."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""

    @property
    def needs_attention(self) -> bool:
        return self.status in ("failed", "errored", "xpassed") or bool(self.xfail and self.errored)


class SkippedCase(Struct, frozen=True, kw_only=True):
    """A case that its author has set aside."""

    skill_name: str
    case_name: str
    reason: str

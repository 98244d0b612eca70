"""What is remembered of runs."""

from typing import Any, Literal

from msgspec import Struct

from ._trial import TrialId

RunStatus = Literal["running", "complete", "incomplete", "interrupted", "died"]
"""`incomplete`: it ended with errored or unrun trials. `died`: its process is gone, and it was not closed."""
Judgement = Literal["pass", "fail", "partial"]


class Origin(Struct, frozen=True, kw_only=True):
    """How a run was started."""

    kind: str = "run"
    label: str = ""
    """The user's own words for it."""
    imported: bool = False
    """It was made in another store."""
    version: str = ""
    command: tuple[str, ...] = ()
    cwd: str = ""
    commit: str = ""
    skills: dict[str, str] = {}
    """Each skill's content hash."""
    options: dict[str, Any] = {}
    """What the command needs to find the same cases and settings again."""
    folder: str = ""
    """The readable folder that the run wrote, if any."""
    ungraded: bool = False
    """A rubric was left out, so a trial that passed has not been shown to be good."""
    outline: str = ""
    """The digest under which the store keeps what the run set out to do."""


class StoredRun(Struct, frozen=True, kw_only=True):
    id: str
    status: RunStatus
    started_at: str
    ended_at: str | None
    origin: Origin
    trials: int
    gate_passed: bool | None


class Entry(Struct, frozen=True):
    """What a store knows of a recording without reading it."""

    key: int
    run_id: str
    id: TrialId
    errored: bool
    agent_version: str
    spend_usd: float


class Grade(Struct, frozen=True, kw_only=True):
    """A person's verdict on one trial."""

    trial: TrialId
    line: str = ""
    """The id of the one rubric statement that it is about, if it is not about the whole trial."""
    statement: str = ""
    """That statement's words, since its id may later be another's."""
    verdict: Judgement
    notes: str = ""
    graded_at: str
    actor: str


class Observation(Struct, frozen=True):
    """One distinct trial of a skill, under a person's latest verdict or else the machine's."""

    case_name: str
    skill_version: str
    runner: str
    model: str
    requested_model: str
    verdict: Judgement


class Measurement(Struct, frozen=True, kw_only=True):
    """The pass rate of one case, on one version of the skill, one runner and one model."""

    case_name: str
    skill_version: str
    runner: str
    model: str | None
    """`None` where the agent did not reveal it."""
    requested_model: str
    n: int
    passes: int
    partial: int
    fail: int
    pass_rate: float
    ci: tuple[float, float]
    guidance: Literal["smoke", "estimate", "ship-gate"] | None


class CaseHistory(Struct, frozen=True):
    """The distinct trials of one case on one runner, over all stored runs."""

    skill_name: str
    case_name: str
    runner: str
    trials: int
    repeated: int
    """Those that have another of the same skill version and model to disagree with."""
    in_minority: int
    """Of those, the ones that ended otherwise than most did."""
    mean_cost_usd: float | None


class VersionHistory(Struct, frozen=True):
    """The distinct trials of one version of a skill, on one runner and model, over all stored runs."""

    skill_name: str
    skill_version: str
    """Empty for a baseline without the skill."""
    runner: str
    model: str
    """Empty where the agent did not reveal it."""
    trials: int
    passes: int
    """By a person's latest verdict, or else the machine's."""
    baseline_trials: int
    """Those of the trials that were run as a baseline."""
    first_run_at: str
    last_run_at: str
    interval: tuple[float, float] | None = None
    """The 95% interval of the pass rate. The store leaves it to scoring."""

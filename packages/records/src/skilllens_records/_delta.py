"""Candidate against baseline. Field names are the JSON report's keys."""

from typing import Literal

from msgspec import Struct


class ArmStats(Struct, frozen=True, kw_only=True):
    """One arm of one case. Rates and means leave errored trials out."""

    runs: int
    errored: int
    passed: int
    pass_rate: float | None
    stddev: float | None
    mean_tokens: float | None
    mean_cost_usd: float | None
    mean_latency_ms: float | None


class CaseDelta(Struct, frozen=True, kw_only=True):
    """Both arms of one case on one runner."""

    skill_name: str
    case_name: str
    runner: str
    comparable: bool
    exclusion_reason: str = ""
    low_signal: tuple[str, ...] = ()
    high_variance: bool = False
    candidate: ArmStats
    baseline: ArmStats | None


class DeltaFigures(Struct, frozen=True, kw_only=True):
    """Candidate minus baseline over comparable cases; `None` where nothing was measured."""

    pass_rate_candidate: float | None
    pass_rate_baseline: float | None
    pass_rate_delta: float | None
    tokens_delta: float | None
    cost_usd_delta: float | None
    latency_ms_delta: float | None


class RunnerDelta(DeltaFigures, frozen=True, kw_only=True):
    """The delta on one runner."""

    runner: str
    comparable_cases: int


class CheckRef(Struct, frozen=True, kw_only=True):
    """Names one check of one case."""

    skill_name: str
    case_name: str
    runner: str
    evaluator: str
    check_id: str


class UnsteadyCase(Struct, frozen=True, kw_only=True):
    """A case whose repetitions disagreed in one arm."""

    skill_name: str
    case_name: str
    runner: str
    arm: str
    pass_rate: float
    stddev: float


class Delta(DeltaFigures, frozen=True, kw_only=True):
    """The whole comparison."""

    baseline_kind: str
    notes: tuple[str, ...] = ()
    runners: tuple[RunnerDelta, ...] = ()
    cases: tuple[CaseDelta, ...] = ()
    low_signal: tuple[CheckRef, ...] = ()
    high_variance: tuple[UnsteadyCase, ...] = ()
    always_failing: tuple[CheckRef, ...] = ()


class BaselineNote(Struct, frozen=True, kw_only=True):
    """Why a skill, or one case if `case_name` is set, has no baseline arm."""

    skill_name: str
    case_name: str = ""
    kind: str
    """`skipped`, `unavailable`, `unchanged` or `new`."""
    reason: str
    is_new: bool = False
    """There is no baseline because the skill did not exist."""


class SuiteChange(Struct, frozen=True, kw_only=True):
    """A skill or case of the base revision that is gone or asks something else now, or a case that it lacked.

    Both arms run today's cases, so no comparison can show what such a case would have caught.
    """

    kind: Literal[
        "skill_deleted", "skill_excluded", "case_added", "case_removed", "case_changed", "cases_unreadable"
    ]
    """`cases_unreadable`: the skill's earlier eval files do not load, so what changed in them is unknown."""
    skill_name: str
    case_name: str = ""
    parts: tuple[str, ...] = ()
    """For `case_changed`: the fields of the case that differ, such as `assertions` or `prompts`."""

"""What the statistics conclude. Field names are the JSON report's keys."""

from typing import Literal

from msgspec import Struct

Conclusion = Literal["better", "worse", "inconclusive", "unchanged", "new", "incomplete"]


class MovedCase(Struct, frozen=True):
    """A case whose arms differ, as credit earned and trials scored."""

    case_name: str
    candidate: float
    candidate_runs: int
    baseline: float
    baseline_runs: int


class Verdict(Struct, frozen=True, kw_only=True):
    """One skill against its baseline, on one runner. A figure is `None` where nothing was compared."""

    skill_name: str
    runner: str
    verdict: Conclusion
    delta: float | None = None
    """Candidate minus baseline: the mean over cases, unless `interval` is about the deciding case."""
    mean_delta: float | None = None
    """Always the mean over cases."""
    low: float | None = None
    high: float | None = None
    interval: Literal["these cases", "similar cases", "deciding case"] | None = None
    """What the 95% interval from `low` to `high` is about."""
    p_value: float | None = None
    """One-sided, in the direction of the change."""
    alpha: float | None = None
    """This comparison's share of the run's 5%."""
    cases: int = 0
    trials: int = 0
    decided_by: str = ""
    """The case that decided it alone, on fresh trials."""
    broken_cases: tuple[str, ...] = ()
    """Cases that a retest showed to be broken. They fail a regression gate under any verdict."""
    worse_cases: tuple[MovedCase, ...] = ()
    better_cases: tuple[MovedCase, ...] = ()
    repeats_to_decide: int | None = None
    """About how many repetitions would settle a change of the size that was seen."""
    reason: str = ""
    """Why it is incomplete, or why its interval seems to say something else."""
    taken_by: tuple[str, ...] = ()
    """The skills that won more of the fallen cases' queries than they did in the baseline."""
    no_gain: bool = False
    """The model does as well without the skill: its gain is shown to be under 10 points."""
    reused: bool = False
    earlier: tuple[str, ...] = ()
    """The verdicts of earlier runs on the same two versions."""


class Reliability(Struct, frozen=True, kw_only=True):
    """Over a skill's repeated cases: the chance that one of `k` tries passes, and that all do."""

    skill_name: str
    runner: str
    k: int
    pass_at_k: float
    pass_hat_k: float


class Routing(Struct, frozen=True, kw_only=True):
    """One cell of the expected-by-chosen table, over the candidate's trials. `None` is no skill."""

    runner: str
    expected: str | None
    chosen: str | None
    count: int


class Misfire(Struct, frozen=True, kw_only=True):
    of_skill: str = ""
    """The skill that the case belongs to, if that is another."""
    case_name: str
    query: str
    should_trigger: bool
    misfired: int
    runs: int


class Triggering(Struct, frozen=True, kw_only=True):
    """A skill's offered trials in the candidate arm, with other skills' queries that it took or should have."""

    skill_name: str
    runner: str
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    unknown: int = 0
    """Errored, not run, or cut short before the skill was loaded. The other figures leave these out."""
    precision: float | None
    recall: float | None
    misfires: tuple[Misfire, ...]

"""Candidate against baseline."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from math import fsum, sqrt
from statistics import fmean

from msgspec import Struct
from msgspec.structs import asdict

from skilllens_records import (
    ArmStats,
    BaselineNote,
    CaseDelta,
    CheckRef,
    Delta,
    DeltaFigures,
    Outcome,
    RunFacts,
    RunnerDelta,
    UnsteadyCase,
)

from .._cases import CaseKey, case_key


class _Pair(Struct, frozen=True):
    """A compared case, with the scored trials behind it."""

    case: CaseDelta
    candidate: list[Outcome]
    baseline: list[Outcome]
    always_passed: list[CheckRef]
    always_failed: list[CheckRef]


def compare(outcomes: Iterable[Outcome], facts: RunFacts, baseline_kind: str) -> Delta | None:
    """The comparison, or `None` if no baseline trial ran."""
    if not baseline_kind:
        return None
    arms: dict[CaseKey, tuple[list[Outcome], list[Outcome]]] = defaultdict(lambda: ([], []))
    for outcome in outcomes:
        arms[case_key(outcome)][outcome.arm == "baseline"].append(outcome)
    if not any(baseline for _, baseline in arms.values()):
        return None
    cut_short = {case_key(trial) for trial in facts.not_run if trial.cause == "spend_ceiling"}
    pairs = [_pair(key, *both, cut_short=key in cut_short) for key, both in arms.items()]
    comparable = [pair for pair in pairs if pair.case.comparable]
    return Delta(
        **asdict(_figures(comparable)),
        baseline_kind=baseline_kind,
        notes=tuple(map(_describe, facts.baseline_notes)),
        runners=tuple(_on_runner(name, comparable) for name in dict.fromkeys(name for *_, name in arms)),
        cases=tuple(pair.case for pair in pairs),
        low_signal=tuple(check for pair in comparable for check in pair.always_passed),
        always_failing=tuple(check for pair in comparable for check in pair.always_failed),
        high_variance=tuple(arm for pair in comparable for arm in _unsteady_arms(pair.case)),
    )


def exact_rates(comparable: Sequence[CaseDelta]) -> tuple[Fraction, Fraction]:
    """The candidate's and the baseline's pass rate. A case that ran more often weighs no more for it."""
    return (
        _mean_rate([case.candidate for case in comparable]),
        _mean_rate([case.baseline for case in comparable if case.baseline]),
    )


def _mean_rate(arms: Sequence[ArmStats]) -> Fraction:
    """A case's trials share one vote, and those that errored abstain."""
    passed = sum(Fraction(arm.passed, arm.runs) for arm in arms)
    return Fraction(passed, sum(Fraction(arm.runs - arm.errored, arm.runs) for arm in arms))


def _pair(key: CaseKey, candidate: list[Outcome], baseline: list[Outcome], *, cut_short: bool) -> _Pair:
    ours, theirs = ([o for o in arm if o.status != "errored"] for arm in (candidate, baseline))
    stats = _arm_stats(ours, len(candidate)), _arm_stats(theirs, len(baseline))
    exclusion = "the spend ceiling left repetitions unrun" if cut_short else _exclusion(*stats)
    always_passed, always_failed = ([], []) if exclusion else _constant_checks(key, ours + theirs)
    case = CaseDelta(
        skill_name=key[0],
        case_name=key[1],
        runner=key[2],
        comparable=not exclusion,
        exclusion_reason=exclusion,
        low_signal=tuple(check.check_id for check in always_passed),
        high_variance=not exclusion and any(arm.stddev for arm in stats),
        candidate=stats[0],
        baseline=stats[1] if baseline else None,
    )
    return _Pair(case, ours, theirs, always_passed, always_failed)


def _exclusion(candidate: ArmStats, baseline: ArmStats) -> str:
    if not baseline.runs:
        return "no baseline run"
    if not candidate.runs:
        return "no candidate run"
    if candidate.errored == candidate.runs:
        return "every candidate repetition errored"
    return "every baseline repetition errored" if baseline.errored == baseline.runs else ""


def _arm_stats(scored: Sequence[Outcome], runs: int) -> ArmStats:
    count, passed = len(scored), sum(o.status == "passed" for o in scored)
    return ArmStats(
        runs=runs,
        errored=runs - count,
        passed=passed,
        pass_rate=passed / count if count else None,
        stddev=sqrt(passed * (count - passed) / count**2) if count else None,
        mean_tokens=_mean([o.tokens for o in scored if o.tokens is not None]),
        mean_cost_usd=_mean([o.cost_usd for o in scored if o.cost_usd is not None]),
        mean_latency_ms=_mean([o.latency_ms for o in scored]),
    )


def _constant_checks(key: CaseKey, scored: Sequence[Outcome]) -> tuple[list[CheckRef], list[CheckRef]]:
    """The checks that passed in every trial, and those that failed in every trial."""
    seen = Counter((s.evaluator, c.id, c.passed) for o in scored for s in o.scores for c in s.checks)
    skill, case, runner = key
    passing: list[CheckRef] = []
    failing: list[CheckRef] = []
    for (evaluator, id_, passed), count in sorted(seen.items()):
        if count == len(scored):
            ref = CheckRef(skill_name=skill, case_name=case, runner=runner, evaluator=evaluator, check_id=id_)
            (passing if passed else failing).append(ref)
    return passing, failing


def _unsteady_arms(case: CaseDelta) -> Iterator[UnsteadyCase]:
    for arm, stats in (("candidate", case.candidate), ("baseline", case.baseline)):
        if stats and stats.pass_rate and stats.stddev:
            yield UnsteadyCase(
                skill_name=case.skill_name,
                case_name=case.case_name,
                runner=case.runner,
                arm=arm,
                pass_rate=stats.pass_rate,
                stddev=stats.stddev,
            )


def _on_runner(runner: str, comparable: Sequence[_Pair]) -> RunnerDelta:
    own = [pair for pair in comparable if pair.case.runner == runner]
    return RunnerDelta(**asdict(_figures(own)), runner=runner, comparable_cases=len(own))


def _figures(comparable: Sequence[_Pair]) -> DeltaFigures:
    rates = exact_rates([pair.case for pair in comparable]) if comparable else None
    return DeltaFigures(
        pass_rate_candidate=float(rates[0]) if rates else None,
        pass_rate_baseline=float(rates[1]) if rates else None,
        pass_rate_delta=float(rates[0] - rates[1]) if rates else None,
        tokens_delta=_mean_change(comparable, lambda o: o.tokens),
        cost_usd_delta=_mean_change(comparable, lambda o: o.cost_usd),
        latency_ms_delta=_mean_change(comparable, lambda o: o.latency_ms),
    )


def _mean_change(pairs: Sequence[_Pair], figure: Callable[[Outcome], float | None]) -> float | None:
    """The mean change in a trial's figure, over the cases that measured it in both arms."""
    after: list[tuple[float, float]] = []
    before: list[tuple[float, float]] = []
    for pair in pairs:
        ours = _weighed(map(figure, pair.candidate), pair.case.candidate)
        theirs = _weighed(map(figure, pair.baseline), pair.case.baseline)
        if ours and theirs:
            after += ours
            before += theirs
    return fmean(*zip(*after, strict=True)) - fmean(*zip(*before, strict=True)) if after else None


def _weighed(values: Iterable[float | None], arm: ArmStats | None) -> list[tuple[float, float]]:
    """Each measured value, with its trial's share of the case's vote."""
    return [(value, 1 / arm.runs) for value in values if value is not None and arm]


def _mean(values: Sequence[float]) -> float | None:
    return fsum(values) / len(values) if values else None


def _describe(note: BaselineNote) -> str:
    subject = f"{note.skill_name} :: {note.case_name}" if note.case_name else note.skill_name
    return f"{subject}: baseline {note.kind} — {note.reason}"

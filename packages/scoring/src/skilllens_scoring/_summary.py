"""Counts and totals, for the run, each skill and each case."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import fsum
from typing import TypeVar

from skilllens_records import CaseResult, NotRun, Outcome, RunFacts, SkillSummary, Summary

CaseKey = tuple[str, str, str]
Key = TypeVar("Key")


def case_key(trial: Outcome | NotRun) -> CaseKey:
    """What the repetitions and arms of one case on one runner share."""
    return trial.skill_name, trial.case_name, trial.runner


def summarise(outcomes: Sequence[Outcome], skills: Sequence[SkillSummary], facts: RunFacts) -> Summary:
    """The figures of the whole run."""
    total = sum(skill.total for skill in skills)
    passed = sum(skill.passed for skill in skills)
    failed = sum(skill.failed for skill in skills)
    tokens = _known_total([o.tokens for o in outcomes])
    return Summary(
        total=total,
        passed=passed,
        failed=failed,
        errored=total - passed - failed,
        baseline_errored=sum(o.arm == "baseline" and o.status == "errored" for o in outcomes),
        not_run=sum(trial.arm == "candidate" for trial in facts.not_run),
        pass_rate=passed / total if total else 0.0,
        measured_pass_rate=passed / (passed + failed) if passed + failed else None,
        pass_rate_by_skill={skill.skill_name: skill.pass_rate for skill in skills},
        total_tokens=None if tokens is None else int(tokens),
        total_cost_usd=_known_total([cost for o in outcomes for cost in (o.cost_usd, o.retry_cost_usd)]),
        total_latency_ms=sum(o.latency_ms for o in outcomes),
        judge_cost_usd=_known_total([score.cost_usd for o in outcomes for score in o.scores]),
        unpriced_trials=sum(bool(o.unpriced) for o in outcomes),
    )


def skill_summaries(outcomes: Iterable[Outcome]) -> tuple[SkillSummary, ...]:
    """The candidate arm of each skill that has an outcome."""
    return tuple(
        SkillSummary(
            skill_name=name,
            total=len(statuses),
            passed=statuses.count("passed"),
            failed=statuses.count("failed"),
            errored=statuses.count("errored"),
            pass_rate=statuses.count("passed") / len(statuses),
        )
        for name, statuses in _candidate_statuses(outcomes, lambda o: o.skill_name).items()
    )


def case_results(outcomes: Iterable[Outcome]) -> tuple[CaseResult, ...]:
    """A case passes if every repetition does. One that failed outweighs any that errored."""
    return tuple(
        CaseResult(
            skill_name=skill,
            case_name=case,
            runner=runner,
            status="failed" if "failed" in statuses else "errored" if "errored" in statuses else "passed",
            runs=len(statuses),
            passed=statuses.count("passed"),
            errored=statuses.count("errored"),
        )
        for (skill, case, runner), statuses in _candidate_statuses(outcomes, case_key).items()
    )


def _candidate_statuses(outcomes: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, list[str]]:
    groups: dict[Key, list[str]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.arm == "candidate":
            groups[key(outcome)].append(outcome.status)
    return groups


def _known_total(figures: Sequence[float | None]) -> float | None:
    """The sum of what was measured; `None` where a zero would pass off unmeasured use as free."""
    total = fsum(filter(None, figures))
    return None if not total and None in figures else total

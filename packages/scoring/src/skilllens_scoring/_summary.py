"""Counts and totals, for the run, each skill and each case."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import fsum
from operator import add

from skilllens_records import CaseResult, Outcome, RunFacts, SkillSummary, Summary

from ._intervals import wilson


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
        total_cost_usd=_known_total(
            [cost for o in outcomes if not o.reused_from for cost in (o.cost_usd, o.retry_cost_usd)]
        ),
        total_latency_ms=sum(o.latency_ms for o in outcomes),
        judge_cost_usd=_known_total([score.cost_usd for o in outcomes for score in o.scores]),
        reused=sum(bool(o.reused_from) for o in outcomes),
        unpriced_trials=sum(bool(o.unpriced) for o in outcomes),
    )


def skill_summaries(cases: Iterable[CaseResult]) -> tuple[SkillSummary, ...]:
    """A case with a threshold counts once, and any other once for each run."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for case in cases:
        own = (
            (case.runs, case.passed, case.errored)
            if case.threshold is None
            else (1, case.status == "passed", case.status == "errored")
        )
        counts[case.skill_name] = [*map(add, counts[case.skill_name], own)]
    return tuple(
        SkillSummary(
            skill_name=name,
            total=total,
            passed=passed,
            failed=total - passed - errored,
            errored=errored,
            pass_rate=passed / total,
            measured_pass_rate=passed / (total - errored) if total > errored else None,
            interval=wilson(passed, total - errored) if total > errored else None,
        )
        for name, (total, passed, errored) in counts.items()
    )


def _known_total(figures: Sequence[float | None]) -> float | None:
    """The sum of what was measured; `None` where a zero would pass off unmeasured use as free."""
    total = fsum(filter(None, figures))
    return None if not total and None in figures else total

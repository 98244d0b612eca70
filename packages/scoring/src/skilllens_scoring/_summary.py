"""Counts and totals, for the run, each skill and each case."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import fsum

from msgspec.structs import asdict

from skilllens_records import (
    Agent,
    CaseResult,
    Delta,
    Outcome,
    RunFacts,
    RunnerSummary,
    SkillSummary,
    Summary,
)
from skilllens_schema import Config

from ._gate.rules import missed_pass_rate
from ._gate.weights import count, weigh
from ._stats.intervals import wilson


def summarise(
    outcomes: Sequence[Outcome],
    cases: Sequence[CaseResult],
    skills: Sequence[SkillSummary],
    facts: RunFacts,
    config: Config,
) -> Summary:
    """The figures of the whole run."""
    counts, weighed = count(cases), weigh(cases, config)
    tokens = _known_total([o.tokens for o in outcomes])
    agent_costs = [cost for o in outcomes if not o.reused_from for cost in (o.cost_usd, o.retry_cost_usd)]
    judge_costs = [score.cost_usd for o in outcomes for score in o.scores]
    return Summary(
        total=int(counts.total),
        passed=int(counts.passed),
        failed=int(counts.failed),
        errored=int(counts.errored),
        baseline_errored=sum(o.arm == "baseline" and o.status == "errored" for o in outcomes),
        not_run=sum(case.not_run for case in cases),
        pass_rate=weighed.pass_rate or 0.0,
        best_pass_rate=weighed.best_pass_rate,
        measured_pass_rate=weighed.measured_pass_rate,
        pass_rate_by_skill={each.skill_name: each.pass_rate for each in skills if each.pass_rate is not None},
        total_tokens=None if tokens is None else int(tokens),
        total_cost_usd=_known_total([*agent_costs, facts.unscored_cost_usd]),
        total_latency_ms=sum(o.latency_ms for o in outcomes),
        judge_cost_usd=_known_total([*judge_costs, facts.unscored_judge_cost_usd]),
        user_cost_usd=_known_total([o.user_cost_usd for o in outcomes if not o.reused_from]),
        reused=sum(bool(o.reused_from) for o in outcomes),
        skipped=len(facts.skipped_cases),
        xfailed=sum(case.status == "xfailed" for case in cases),
        xpassed=sum(case.status == "xpassed" for case in cases),
        unpriced_trials=sum(bool(o.unpriced) for o in outcomes),
    )


def by_skill(cases: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    skills = defaultdict(list)
    for case in cases:
        skills[case.skill_name].append(case)
    return dict(skills)


def skill_summaries(cases: Iterable[CaseResult], config: Config) -> tuple[SkillSummary, ...]:
    return tuple(_of_skill(name, own, config) for name, own in by_skill(cases).items())


def by_runner(cases: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    runners = defaultdict(list)
    for case in cases:
        runners[case.runner].append(case)
    return dict(runners)


def runner_summaries(
    outcomes: Sequence[Outcome],
    cases: Sequence[CaseResult],
    delta: Delta | None,
    facts: RunFacts,
    config: Config,
) -> tuple[RunnerSummary, ...]:
    agents = {agent.runner: agent for agent in facts.agents}
    gains = {each.runner: each.pass_rate_delta for each in (delta.runners if delta else ())}
    bar, rows = 1.0 if config.min_pass_rate is None else config.min_pass_rate, []
    for runner, own in by_runner(cases).items():
        trials = [each for each in outcomes if each.runner == runner and each.arm == "candidate"]
        passes, costs = sum(each.status == "passed" for each in trials), [each.cost_usd for each in trials]
        results = _of_skill("", own, config)
        rows.append(
            RunnerSummary(
                **asdict(agents.get(runner) or Agent(runner=runner)),
                served_models=tuple(dict.fromkeys(each.model for each in trials if each.model)),
                results=results,
                skills=skill_summaries(own, config),
                gain=gains.get(runner),
                cost_per_pass_usd=fsum(filter(None, costs)) / passes
                if passes and None not in costs
                else None,
                latency_per_pass_ms=sum(each.latency_ms for each in trials) / passes if passes else None,
                works=bool(passes) and not results.not_run and not missed_pass_rate(own, bar, config),
            )
        )
    return tuple(rows)


def cheapest(runners: Sequence[RunnerSummary]) -> str | None:
    priced = [each for each in runners if each.works and each.cost_per_pass_usd is not None]
    return min(priced, key=lambda each: each.cost_per_pass_usd or 0).runner if priced else None


def _of_skill(name: str, cases: Sequence[CaseResult], config: Config) -> SkillSummary:
    counts, weighed = count(cases), weigh(cases, config)
    scored = weighed.passed + weighed.failed
    return SkillSummary(
        skill_name=name,
        total=int(counts.total),
        passed=int(counts.passed),
        failed=int(counts.failed),
        errored=int(counts.errored),
        not_run=sum(case.not_run for case in cases),
        pass_rate=weighed.pass_rate,
        best_pass_rate=weighed.best_pass_rate,
        measured_pass_rate=weighed.measured_pass_rate,
        interval=wilson(float(weighed.passed), float(scored)) if scored else None,
    )


def _known_total(figures: Sequence[float | None]) -> float | None:
    """The sum of what was measured; `None` where a zero would pass off unmeasured use as free."""
    total = fsum(filter(None, figures))
    return None if not total and None in figures else total

"""From outcomes to a report."""

from collections.abc import Sequence
from math import fsum

from msgspec.structs import asdict, replace

from skilllens_records import Contrast, NotRun, Outcome, Report, RunFacts, SpendCeiling, Verdict
from skilllens_schema import Config

from ._cases import Cases, case_results
from ._gate.decide import decide
from ._gate.rules import Run
from ._stats.comparison import verdicts
from ._stats.delta import compare
from ._stats.reliability import reliability, routing, triggering
from ._summary import cheapest, runner_summaries, skill_summaries, summarise


def build_report(
    outcomes: Sequence[Outcome], facts: RunFacts, config: Config, cases: Cases | None = None
) -> Report:
    """Summarise a run, compare its arms and decide its gate. `outcomes` are kept in the order given.

    `cases` brings the labels and pass rules.
    """
    # Other variants than these two are listed and paid for, and take no part in the verdict.
    everything, listed = outcomes, facts
    outcomes, facts = (
        Contrast().view(list(outcomes)),
        replace(facts, not_run=tuple(Contrast().view(facts.not_run))),
    )
    results = case_results(outcomes, cases or {}, facts.not_run)
    skills = skill_summaries(results, config)
    delta = compare(outcomes, facts, config.baseline_kind)
    ceiling = _spend_ceiling(everything, facts, config)
    concluded = verdicts(outcomes, facts, config, cases or {})
    runners = runner_summaries(outcomes, results, delta, facts, config)
    return Report(
        **asdict(listed),
        gate=decide(Run(facts, results, delta, ceiling, concluded), outcomes, config, cases or {}),
        summary=summarise(everything, results, skills, facts, config),
        skills=skills,
        cases=results,
        outcomes=tuple(everything),
        delta=delta,
        verdicts=concluded,
        reliability=reliability(results),
        triggering=triggering([*outcomes, *facts.not_run], cases or {}),
        routing=routing(outcomes),
        runners=runners,
        cheapest_runner=cheapest(runners),
        spend_ceiling=ceiling,
    )


def contrast_verdicts(
    contrast: Contrast, outcomes: Sequence[Outcome], not_run: Sequence[NotRun], config: Config, cases: Cases
) -> tuple[Verdict, ...]:
    """The verdicts on any two variants of a run, by the test that a report uses for its own two."""
    facts = RunFacts(run_id="", not_run=tuple(contrast.view(list(not_run))))
    return verdicts(contrast.view(list(outcomes)), facts, replace(config, baseline="previous"), cases)


def _spend_ceiling(outcomes: Sequence[Outcome], facts: RunFacts, config: Config) -> SpendCeiling | None:
    if config.max_spend_usd is None:
        return None
    unscored = facts.unscored_cost_usd + facts.unscored_judge_cost_usd
    return SpendCeiling(
        max_spend_usd=config.max_spend_usd,
        spent_usd=fsum([unscored, *(outcome.spend_usd for outcome in outcomes)]),
        unpriced=next((outcome.unpriced for outcome in outcomes if outcome.unpriced), ""),
    )

"""From outcomes to a report."""

from collections.abc import Sequence
from math import fsum

from msgspec.structs import asdict

from skilllens_records import Outcome, Report, RunFacts, SpendCeiling
from skilllens_schema import Config

from ._cases import Cases, case_results
from ._comparison import verdicts
from ._delta import compare
from ._gate import decide
from ._reliability import reliability, triggering
from ._rules import Run
from ._summary import skill_summaries, summarise


def build_report(
    outcomes: Sequence[Outcome], facts: RunFacts, config: Config, cases: Cases | None = None
) -> Report:
    """Summarise a run, compare its arms and decide its gate. `outcomes` are kept in the order given.

    `cases` brings the labels and pass rules.
    """
    results = case_results(outcomes, cases or {}, facts.not_run)
    skills = skill_summaries(results, config)
    delta = compare(outcomes, facts, config.baseline_kind)
    ceiling = _spend_ceiling(outcomes, facts, config)
    concluded = verdicts(outcomes, facts, config, cases or {})
    return Report(
        **asdict(facts),
        gate=decide(Run(facts, results, delta, ceiling, concluded), outcomes, config, cases or {}),
        summary=summarise(outcomes, results, skills, facts, config),
        skills=skills,
        cases=results,
        outcomes=tuple(outcomes),
        delta=delta,
        verdicts=concluded,
        reliability=reliability(results),
        triggering=triggering([*outcomes, *facts.not_run], cases or {}),
        spend_ceiling=ceiling,
    )


def _spend_ceiling(outcomes: Sequence[Outcome], facts: RunFacts, config: Config) -> SpendCeiling | None:
    if config.max_spend_usd is None:
        return None
    unscored = facts.unscored_cost_usd + facts.unscored_judge_cost_usd
    return SpendCeiling(
        max_spend_usd=config.max_spend_usd,
        spent_usd=fsum([unscored, *(outcome.spend_usd for outcome in outcomes)]),
        unpriced=next((outcome.unpriced for outcome in outcomes if outcome.unpriced), ""),
    )

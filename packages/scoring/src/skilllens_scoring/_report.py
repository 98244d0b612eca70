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
    skills = skill_summaries(results)
    delta = compare(outcomes, facts, config.baseline_kind)
    ceiling = _spend_ceiling(outcomes, config)
    concluded = verdicts(outcomes, facts, config, cases or {})
    return Report(
        **asdict(facts),
        gate=decide(Run(facts, results, skills, delta, ceiling, concluded), outcomes, config, cases or {}),
        summary=summarise(outcomes, skills, facts),
        skills=skills,
        cases=results,
        outcomes=tuple(outcomes),
        delta=delta,
        verdicts=concluded,
        reliability=reliability(results),
        triggering=triggering(outcomes, cases or {}),
        spend_ceiling=ceiling,
    )


def _spend_ceiling(outcomes: Sequence[Outcome], config: Config) -> SpendCeiling | None:
    if config.max_spend_usd is None:
        return None
    return SpendCeiling(
        max_spend_usd=config.max_spend_usd,
        spent_usd=fsum(outcome.spend_usd for outcome in outcomes),
        unpriced=next((outcome.unpriced for outcome in outcomes if outcome.unpriced), ""),
    )

"""One case, once."""

from collections.abc import Collection

from msgspec.structs import replace

from skilllens_schema import Config, Suite, UserError

from .._planning.agents import judge_settings
from .._planning.plan import Plan, plan
from .._planning.selection import one_case


def plan_trial(suite: Suite, case: str, config: Config, flagged: Collection[str] = ()) -> Plan:
    """Without a judge, a rubric is left out, and its statements are the plan's `facts.ungraded`."""
    if len(config.runner_names) > 1:
        raise UserError(
            f"a trial takes one runner; choose one of {', '.join(config.runner_names)} with --runner"
        )
    suite = one_case(suite, case)
    (evals,) = suite.skills
    (chosen,) = evals.cases
    ungraded: tuple[str, ...] = ()
    if chosen.rubrics and not judge_settings(config):
        ungraded = tuple(criterion.text for rubric in chosen.rubrics for criterion in rubric.criteria)
        chosen = replace(chosen, judge=None, turns=tuple(replace(turn, judge=None) for turn in chosen.turns))
        suite = replace(suite, skills=(replace(evals, cases=(chosen,)),))
    alone = replace(config.without_baseline(), repeat=1, per_skill_min={}, scheduler="")
    planned = plan(suite, alone, flagged={*flagged, "repeat"})
    return replace(planned, facts=replace(planned.facts, ungraded=ungraded))

"""One case, once."""

from collections.abc import Collection

from msgspec.structs import replace

from skilllens_schema import Config, Suite, UserError

from ._plan import Plan, plan
from ._selection import one_case
from ._settings import judge_settings


def plan_trial(
    suite: Suite, case: str, config: Config, flagged: Collection[str] = ()
) -> tuple[Plan, tuple[str, ...]]:
    """The plan, and the rubric statements that stay ungraded because no judge is set."""
    if len(config.runner_names) > 1:
        raise UserError(
            f"a trial takes one runner; choose one of {', '.join(config.runner_names)} with --runner"
        )
    suite = one_case(suite, case)
    (evals,) = suite.skills
    (chosen,) = evals.cases
    ungraded: tuple[str, ...] = ()
    if chosen.judge and not judge_settings(config):
        ungraded = tuple(criterion.text for criterion in chosen.judge.criteria)
        suite = replace(suite, skills=(replace(evals, cases=(replace(chosen, judge=None),)),))
    alone = replace(config.without_baseline(), repeat=1, per_skill_min={}, scheduler="")
    planned = plan(suite, alone, flagged={*flagged, "repeat"})
    return replace(planned, facts=replace(planned.facts, ungraded=ungraded)), ungraded

"""Trying drafted cases with and without their skill, to keep those that tell the two apart."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from skilllens_engine import Plan, plan
from skilllens_records import Outcome, Report
from skilllens_schema import Config, SkillEvals, Suite

_TRIES = 3
_LEAST_LEAD = 2


def plan_pilot(skills: Sequence[SkillEvals], config: Config) -> Plan:
    """`skills` have their drafts for cases."""
    config = replace(
        config.without_baseline(), baseline="none", repeat=_TRIES, fail_fast=False, per_skill_min={}
    )
    planned = plan(Suite(tuple(skills)), config)
    return replace(planned, facts=replace(planned.facts, only_measures=True))


def objections(report: Report) -> dict[tuple[str, str], str]:
    """Why each draft that is of no use should be dropped, by skill and case."""
    trials = defaultdict(list)
    for outcome in report.outcomes:
        trials[outcome.skill_name, outcome.case_name].append(outcome)
    found = {key: why for key, own in trials.items() if (why := _objection(own))}
    return found | {
        (each.skill_name, each.case_name): f"it was not tried: {each.reason}" for each in report.not_run
    }


def _objection(trials: Sequence[Outcome]) -> str:
    if errored := next((each for each in trials if each.status == "errored"), None):
        details = (score.detail for score in errored.scores if score.errored)
        return f"a trial errored: {errored.error or next(details, '')}"
    ours, theirs = (
        sum(each.arm == arm and each.status == "passed" for each in trials)
        for arm in ("candidate", "baseline")
    )
    if ours - theirs >= _LEAST_LEAD:
        return ""
    figures = f"{ours} of {_TRIES} with the skill, {theirs} without"
    if ours < _LEAST_LEAD:
        checks = (
            check
            for each in trials
            if each.arm == "candidate"
            for score in each.scores
            for check in score.checks
        )
        missed = next((f": {check.evidence}" for check in checks if not check.passed), "")
        return f"it fails with the skill ({figures}){missed}"
    return f"it passes without the skill too ({figures})"

"""A study that is in the store, so that what is applied is just what was read."""

from skilllens_records import CANDIDATE, Report
from skilllens_schema import UserError
from skilllens_store import Store

from .._planning.plan import Plan
from .bench import Improvement


def study_key(plan: Plan) -> str:
    """The same for every study of one skill, agent and design, whatever the skill's text."""
    trial = plan.subjects[0].candidate
    return f"{trial.id.skill_name} {trial.runner.name} {trial.runner.model} {plan.study}"


def concluded_study(plan: Plan, skill_name: str, store: Store) -> tuple[Improvement, Report] | None:
    """`None` if the latest such study is unfinished. Raises `UserError` if there is none of today's skill."""
    key = study_key(plan)
    if not (run := next((each for each in store.runs() if each.origin.options.get("study") == key), None)):
        raise UserError("no study with these flags is stored, so there is none to apply; leave out --resume")
    own = next(each.candidate for each in plan.subjects if each.skill_name == skill_name)
    today = plan.contents.fill(own).skill
    if not today or run.origin.skills.get(skill_name) != today.digest:
        raise UserError(f"{skill_name} was edited after the study, so nothing was applied; run it again")
    if not (report := store.report(run.id)) or not report.study or report.study.verdict == "incomplete":
        return None
    keys = (entry.key for id, entry in store.trials(run.id).items() if id.arm == CANDIDATE)
    return Improvement(today, store.trial(next(keys)).skill if report.study.is_sound else None), report

"""From a recording to an outcome."""

from typing import Literal

from skilllens_records import Call, Outcome, Recording, Score, TrialId
from skilllens_schema import Case

from ._assertions import score_assertions
from ._budget import score_budget
from ._checks import reward
from ._judge import Judge, score_rubric
from ._scripts import Grader, score_scripts
from ._trajectory import score_trajectory

_PASSING_REWARD = 0.5


async def score(
    case: Case, trial: TrialId, recording: Recording, judge: Judge | None, grader: Grader | None = None
) -> Outcome:
    """Decide every check of `case` from `recording`. Only a case with a rubric calls `judge`."""
    scores = () if recording.fault else await _evaluate(case, recording, judge, grader)
    decided = case.pass_rule and scores and not any(each.errored for each in scores)
    earned = (
        (0.0 if recording.stop else reward([check for each in scores for check in each.checks]))
        if decided
        else None
    )
    triggered = [session.skill_triggered for session in recording.sessions]
    return Outcome(
        skill_name=trial.skill_name,
        case_name=trial.case_name,
        runner=trial.runner,
        arm=trial.arm,
        repeat_index=trial.repeat_index,
        status=_status(recording, scores, earned if case.pass_rule == "weighted" else None),
        reward=earned,
        skill_triggered=None if recording.fault or not triggered or None in triggered else any(triggered),
        scores=scores,
        output=recording.output,
        error=recording.fault.message if recording.fault else None,
        stop_note=recording.stop.message if recording.stop else "",
        tokens=recording.usage.tokens,
        usage_note=recording.usage.usage_note,
        cost_usd=recording.usage.cost_usd,
        cost_note=recording.usage.cost_note,
        retry_cost_usd=recording.usage.retry_cost_usd,
        latency_ms=recording.latency_ms,
        model=recording.model,
        workspace=recording.workspace,
        hooks=recording.hooks,
        notes=recording.notes,
        reused_from=recording.reused_from,
        tool_calls=tuple(Call(call.name, call.arguments) for call in recording.tool_calls),
    )


async def _evaluate(
    case: Case, recording: Recording, judge: Judge | None, grader: Grader | None
) -> tuple[Score, ...]:
    scripts = [await score_scripts(case.scripts, recording, grader)] if case.scripts else []
    return (
        await score_assertions(case.assertions, recording),
        score_trajectory(case.trajectory, recording),
        score_budget(case.budget, recording),
        await score_rubric(case, recording, judge),
        *scripts,
    )


def _status(
    recording: Recording, scores: tuple[Score, ...], weighted: float | None
) -> Literal["passed", "failed", "errored"]:
    if recording.fault:
        return "errored"
    if recording.stop:
        return "failed"
    if any(s.errored for s in scores):
        return "errored"
    if weighted is not None:
        return "passed" if weighted >= _PASSING_REWARD else "failed"
    return "passed" if all(s.passed for s in scores) else "failed"

"""From a recording to an outcome."""

from typing import Literal

from msgspec.structs import replace

from skilllens_records import Call, Outcome, Recording, Score, TrialId
from skilllens_schema import Case
from skilllens_schema._internal import clip

from ._checks.assertions import score_assertions
from ._checks.budget import score_budget
from ._checks.calls import Attempt, attempts
from ._checks.evidence import Observed
from ._checks.routes import claim_of, loaded_in, route_of
from ._checks.scripts import Grader, score_scripts
from ._checks.tally import reward, tally
from ._checks.trajectory import score_trajectory
from ._checks.turns import turns_of, with_turn
from ._judge.asking import Judge
from ._judge.rubric import score_rubric

_PASSING_REWARD = 0.5


async def score(
    case: Case,
    trial: TrialId,
    recording: Recording,
    judge: Judge | None,
    grader: Grader | None = None,
    *,
    shows_images: bool = False,
) -> Outcome:
    """Decide every check of `case` from `recording`. Only a case with a rubric calls `judge`."""
    calls = attempts(recording, case.tools)
    observed, scores = Observed(case, trial, recording, calls), tuple[Score, ...]()
    if not recording.fault:
        scores = await _evaluate(observed, judge, grader, shows_images)
        for number, turn in reversed(turns_of(observed)):
            scores = with_turn(scores, number, await _evaluate(turn, judge, None, False))
    if recording.stop:
        scores = tuple(map(_without_passes, scores))
    decided = case.pass_rule and scores and not any(each.errored for each in scores)
    earned = (
        (0.0 if recording.stop else reward([check for each in scores for check in each.checks]))
        if decided
        else None
    )
    claim, loaded = claim_of(case, trial.skill_name), loaded_in(recording, trial.skill_name)
    is_known = not recording.fault and (_triggered(recording) is not None or bool(loaded))
    return Outcome(
        skill_name=trial.skill_name,
        case_name=trial.case_name,
        runner=trial.runner,
        arm=trial.arm,
        repeat_index=trial.repeat_index,
        status=_status(recording, scores, earned if case.pass_rule == "weighted" else None),
        reward=earned,
        skill_triggered=_triggered(recording),
        skills_loaded=loaded,
        route=route_of(claim, loaded, trial.skill_name) if claim is not None and is_known else None,
        scores=scores,
        output=recording.output,
        error=recording.fault.message if recording.fault else None,
        setup_fault=bool(recording.fault and recording.fault.setup),
        stop_note=recording.stop.message if recording.stop else "",
        tokens=recording.usage.tokens,
        usage_note=recording.usage.usage_note,
        cost_usd=recording.usage.cost_usd,
        cost_note=recording.usage.cost_note,
        retry_cost_usd=recording.usage.retry_cost_usd,
        user_cost_usd=recording.usage.user_cost_usd,
        latency_ms=recording.latency_ms,
        model=recording.model,
        workspace=recording.workspace,
        hooks=recording.hooks,
        notes=recording.notes,
        denied_hosts=recording.denied_hosts,
        reused_from=recording.reused_from,
        tool_calls=tuple(_as_call(each) for call in calls for each in call.with_stand_ins),
    )


def _as_call(attempt: Attempt) -> Call:
    call = attempt.call
    failure = (call.result or "failed") if call.failed else ""
    return Call(call.name, call.arguments, clip(attempt.rejection or failure))


def _triggered(recording: Recording) -> bool | None:
    seen = [session.skill_triggered for session in recording.sessions]
    if recording.fault or not seen or None in seen:
        return None
    # An agent that was stopped might yet have loaded the skill.
    return None if recording.stop and not any(seen) else any(seen)


def _without_passes(result: Score) -> Score:
    """A check that holds of unfinished work says nothing of the whole, so it earns nothing in any figure."""
    if not any(check.credit for check in result.checks):
        return result
    checks = [
        replace(check, passed=False, score=None, evidence=f"{check.evidence}, but only up to the stop")
        if check.credit
        else check
        for check in result.checks
    ]
    return replace(tally(result.evaluator, checks, [result.detail] if result.errored else []), passed=False)


async def _evaluate(
    observed: Observed, judge: Judge | None, grader: Grader | None, shows_images: bool
) -> tuple[Score, ...]:
    case, _, recording, _ = observed
    scripts = [await score_scripts(case.scripts, recording, grader)] if case.scripts else []
    return (
        await score_assertions(case.assertions, observed),
        await score_trajectory(case.trajectory, observed),
        score_budget(case.budget, recording),
        await score_rubric(case, recording, judge, shows_images=shows_images),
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

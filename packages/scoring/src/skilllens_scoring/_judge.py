"""Have a judge decide a rubric."""

from collections.abc import Awaitable, Callable, Sequence

from msgspec.structs import replace

from skilllens_records import Check, Question, Recording, Score, Usage
from skilllens_schema import Case, Rubric

from ._checks import clip, listing, tally
from ._material import Block, material
from ._question import build_question, criterion_ids, in_doubt
from ._verdicts import Unreadable, is_finished, read_verdicts, settled_ids

Judge = Callable[[Question], Awaitable[Recording]]
"""Answers a question. It reports a failure as the recording's `fault`, not by raising."""

_ATTEMPTS = 2


async def score_rubric(case: Case, recording: Recording, judge: Judge | None) -> Score:
    """The judge's verdicts, with what they cost."""
    if case.judge is None:
        return tally("judge", ())
    if recording.stop:
        detail = "not judged: the agent was stopped before it finished"
        return Score(evaluator="judge", passed=False, score=0.0, detail=detail)
    if judge is None:
        return _errored("this case has a rubric but no judge is set; choose one with --judge")
    result, usages = await _ask(judge, case.judge, material(case.prompts, case.judge, recording))
    return _with_cost(result, usages)


async def _ask(judge: Judge, rubric: Rubric, blocks: Sequence[Block]) -> tuple[Score, list[Usage]]:
    question, usages, ids = build_question(rubric, blocks), [], criterion_ids(rubric)
    for _ in range(_ATTEMPTS):
        answer = await judge(question)
        usages.append(answer.usage)
        if answer.stop:
            return _errored(f"the judge did not finish: {answer.stop.message}"), usages
        failure = f"the judge failed: {answer.fault.message}" if answer.fault else ""
        outage = replace(_errored(failure), setup_fault=bool(answer.fault and answer.fault.setup))
        if failure and not is_finished(answer.output):
            return outage, usages
        try:
            checks = read_verdicts(answer.output, dict(zip(ids, rubric.criteria, strict=True)))
        except Unreadable as reason:
            if failure:
                return outage, usages
            problem = f"{reason}; it said {clip(answer.output)!r}"
            question = _with_reminder(question, ids)
        else:
            settled = settled_ids(answer.output)
            if unsettled := [id_ for id_ in in_doubt(rubric, blocks) if id_ not in settled]:
                return _partly_seen(checks, unsettled, blocks), usages
            detail = f"{sum(check.passed for check in checks)} of {len(checks)} rubric checks held"
            detail += failure and f"; after giving them, {failure}"
            return replace(tally("judge", checks), detail=detail), usages
    return _errored(f"the judge's reply was unusable in {_ATTEMPTS} attempts: {problem}"), usages


def _partly_seen(checks: Sequence[Check], unsettled: Sequence[str], blocks: Sequence[Block]) -> Score:
    gaps = listing([block.title for block in blocks if block.gap])
    reasons = [f"{id_} could not be decided" for id_ in unsettled]
    reasons[-1] += f": the judge was not shown all that may bear on it: {gaps}"
    return tally("judge", [check for check in checks if check.id not in unsettled], reasons)


def _with_reminder(question: Question, ids: Sequence[str]) -> Question:
    """At temperature 0, or from a cache, the same question would get the same reply."""
    reminder = f"Answer with one JSON object and nothing else, with one entry for each of: {', '.join(ids)}."
    return replace(question, prompt=f"{question.prompt}\n\n{reminder}")


def _with_cost(result: Score, usages: Sequence[Usage]) -> Score:
    for usage in usages:
        if usage.cost_usd is None:
            return replace(result, cost_usd=None, cost_note=usage.cost_note)
    return replace(result, cost_usd=sum((usage.cost_usd or 0) + usage.retry_cost_usd for usage in usages))


def _errored(reason: str) -> Score:
    return tally("judge", (), [reason])

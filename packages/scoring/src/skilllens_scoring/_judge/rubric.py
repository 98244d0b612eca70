"""Have a judge decide a rubric."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from skilllens_records import Check, Recording, Score
from skilllens_schema import Case, Rubric
from skilllens_schema._internal import listing

from .._checks.tally import tally
from .answers import is_finished, read_verdicts, unsettled_ids
from .asking import Judge, ask
from .material import Block, material
from .question import build_question, criterion_ids, in_doubt


async def score_rubric(case: Case, recording: Recording, judge: Judge | None, *, shows_images: bool) -> Score:
    """The judge's verdicts, with what they cost."""
    if case.judge is None:
        return tally("judge", ())
    if recording.stop:
        detail = "not judged: the agent was stopped before it finished"
        return Score(evaluator="judge", passed=False, score=0.0, detail=detail)
    if judge is None:
        return _errored("this case has a rubric but no judge is set; choose one with --judge")
    return await _ask(
        judge, case.judge, material(case.prompts, case.judge, recording, shows_images=shows_images)
    )


async def _ask(judge: Judge, rubric: Rubric, blocks: Sequence[Block]) -> Score:
    criteria = dict(zip(criterion_ids(rubric), rubric.criteria, strict=True))
    reminder = (
        f"Answer with one JSON object and nothing else, with one entry for each of: {', '.join(criteria)}."
    )
    read = partial(read_verdicts, criteria=criteria)
    answer = await ask(judge, build_question(rubric, blocks), read, reminder, is_whole=is_finished)
    gaps = [block.title for block in blocks if block.gap]
    if (checks := answer.value) is None:
        result = replace(_errored(answer.failure), setup_fault=answer.is_setup_fault)
    elif gaps and (unsettled := unsettled_ids(answer.text, in_doubt(rubric, blocks))):
        result = _partly_seen(checks, unsettled, gaps)
    else:
        detail = f"{sum(check.passed for check in checks)} of {len(checks)} rubric checks held"
        detail += answer.failure and f"; after giving them, {answer.failure}"
        detail += f"; the judge was not shown everything: {listing(gaps)}" if gaps else ""
        result = replace(tally("judge", checks), detail=detail)
        if rubric.pass_share is not None:
            result = replace(result, passed=result.score >= rubric.pass_share)
    paid = answer.usage
    cost = None if paid.cost_usd is None else paid.cost_usd + paid.retry_cost_usd
    return replace(result, cost_usd=cost, cost_note=paid.cost_note)


def _partly_seen(checks: Sequence[Check], unsettled: Sequence[str], gaps: Sequence[str]) -> Score:
    reasons = [f"{id_} could not be decided" for id_ in unsettled]
    reasons[-1] += f": the judge was not shown all that may bear on it: {listing(gaps)}"
    return tally("judge", [check for check in checks if check.id not in unsettled], reasons)


def _errored(reason: str) -> Score:
    return tally("judge", (), [reason])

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
from .votes import majority


async def score_rubric(case: Case, recording: Recording, judge: Judge | None, *, shows_images: bool) -> Score:
    """The judge's verdicts, with what they cost."""
    if case.judge is None:
        return tally("judge", ())
    if recording.stop:
        detail = "not judged: the agent was stopped before it finished"
        return Score(evaluator="judge", passed=False, score=0.0, detail=detail)
    if judge is None:
        return _errored("this case has a rubric but no judge is set; choose one with --judge")
    rubric = case.judge
    blocks = material(case.prompts, rubric, recording, shows_images=shows_images)
    readings = [await _ask(judge, rubric, blocks, vote) for vote in range(rubric.votes or 1)]
    result = readings[0] if len(readings) == 1 else majority(readings, criterion_ids(rubric))
    if rubric.pass_share is None or result.errored:
        return result
    return replace(result, passed=result.score >= rubric.pass_share)


async def _ask(judge: Judge, rubric: Rubric, blocks: Sequence[Block], vote: int) -> Score:
    criteria = dict(zip(criterion_ids(rubric), rubric.criteria, strict=True))
    reminder = (
        f"Answer with one JSON object and nothing else, with one entry for each of: {', '.join(criteria)}."
    )
    read = partial(read_verdicts, criteria=criteria)
    question = build_question(rubric, blocks)
    if vote:
        # At temperature 0, from a cache or from our store, the same question would only get the same answer.
        question = replace(
            question, prompt=f"{question.prompt}\n\nThis is independent reading number {vote + 1}."
        )
    answer = await ask(judge, question, read, reminder, is_whole=is_finished)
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
    paid = answer.usage
    cost = None if paid.cost_usd is None else paid.cost_usd + paid.retry_cost_usd
    return replace(result, cost_usd=cost, cost_note=paid.cost_note)


def _partly_seen(checks: Sequence[Check], unsettled: Sequence[str], gaps: Sequence[str]) -> Score:
    reasons = [f"{id_} could not be decided" for id_ in unsettled]
    reasons[-1] += f": the judge was not shown all that may bear on it: {listing(gaps)}"
    return tally("judge", [check for check in checks if check.id not in unsettled], reasons)


def _errored(reason: str) -> Score:
    return tally("judge", (), [reason])

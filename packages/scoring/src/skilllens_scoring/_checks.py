"""What the evaluators share."""

from collections.abc import Sequence
from functools import cache

from skilllens_records import Check, Score

_EVIDENCE_CHARS = 500
_LISTED_ITEMS = 20


class Undecidable(Exception):
    """A check can be neither passed nor failed, through no fault of the skill."""


def tally(evaluator: str, checks: Sequence[Check], undecided: Sequence[str] = ()) -> Score:
    """An evaluator's score. `undecided` has the reason for each check that got no verdict."""
    if not checks and not undecided:
        return _nothing_to_check(evaluator)
    problems = [*undecided, *[check.evidence for check in checks if check.required and not check.passed]]
    return Score(
        evaluator=evaluator,
        passed=not problems,
        score=reward(checks, len(undecided)),
        detail="; ".join(problems) or f"all {evaluator} checks held",
        errored=bool(undecided),
        checks=tuple(checks),
    )


@cache
def _nothing_to_check(evaluator: str) -> Score:
    return Score(evaluator=evaluator, passed=True, score=1.0, detail=f"no {evaluator} checks")


def reward(checks: Sequence[Check], undecided: int = 0) -> float:
    """The weighted mean of the checks' credit. It is rounded, so that 0.7 + 0.1 meets a bar of 0.8."""
    total, earned = float(undecided), 0.0
    for check in checks:
        total += check.weight
        earned += check.weight * check.credit
    return round(earned / total, 12) if total else 0.0


def clip(text: str) -> str:
    """`text`, short enough for evidence. The end stays, since messages put their point there."""
    excess, half = len(text) - _EVIDENCE_CHARS, _EVIDENCE_CHARS // 2
    return text if excess <= 0 else f"{text[:half]} [{excess:,} characters cut] {text[-half:]}"


def listing(items: Sequence[str]) -> str:
    """The first few of `items`, and how many are left out."""
    shown, excess = ", ".join(map(clip, items[:_LISTED_ITEMS])), len(items) - _LISTED_ITEMS
    return f"{shown} and {excess:,} more" if excess > 0 else shown or "nothing"

"""From checks to an evaluator's score."""

from collections.abc import Sequence
from functools import cache

from skilllens_records import Check, Score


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

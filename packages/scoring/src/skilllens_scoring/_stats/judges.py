"""How well a judge agrees with labels, and what a pass rate would be without its errors."""

import random
from collections.abc import Callable

from msgspec.structs import astuple, replace

from skilllens_records import Confusion, JudgeFigures, Rate

from .intervals import wilson

_DRAWS = 1_000
# A little more than 95% of the draws, since so few of them and such small counts both blur the ends.
_TAIL = 0.02
_FEWEST_TO_CORRECT = 10
_LEAST_SKILL = 0.2


def share(count: int, total: int) -> Rate | None:
    """With Wilson's interval, corrected for continuity, which keeps its promise at small counts too."""
    if not total:
        return None
    return Rate(
        count / total, wilson(max(0, count - 0.5), total)[0], wilson(min(total, count + 0.5), total)[1]
    )


def judge_figures(judge: str, counts: Confusion, passed: int = 0, unlabelled: int = 0) -> JudgeFigures:
    """`passed` is how many of the `unlabelled` statements the judge passed."""
    true_passes, false_fails, false_passes, true_fails = cells = astuple(counts)
    found = JudgeFigures(
        judge=judge,
        counts=counts,
        agreement=share(true_passes + true_fails, sum(cells)),
        false_pass_rate=share(false_passes, false_passes + true_fails),
        false_fail_rate=share(false_fails, false_fails + true_passes),
        unlabelled=unlabelled,
        pass_rate=passed / unlabelled if unlabelled else None,
    )
    lenient, harsh = found.false_pass_rate, found.false_fail_rate
    if not (lenient and harsh):
        return found
    found = replace(found, kappa=_with_interval(_kappa, cells))
    is_enough = min(true_passes + false_fails, false_passes + true_fails, unlabelled) >= _FEWEST_TO_CORRECT
    # A judge that does little better than chance says nothing of the true rate.
    if is_enough and 1 - lenient.value - harsh.value >= _LEAST_SKILL:
        return replace(
            found, corrected_pass_rate=_with_interval(_corrected, (*cells, passed, unlabelled - passed))
        )
    return found


def _kappa(true_passes: float, false_fails: float, false_passes: float, true_fails: float) -> float:
    """Cohen's."""
    by_chance = (true_passes + false_passes) * (false_passes + true_fails) + (true_passes + false_fails) * (
        false_fails + true_fails
    )
    return 2 * (true_passes * true_fails - false_fails * false_passes) / by_chance


def _corrected(
    true_passes: float,
    false_fails: float,
    false_passes: float,
    true_fails: float,
    passed: float,
    failed: float,
) -> float:
    """Rogan and Gladen's."""
    of_good, of_bad = true_passes / (true_passes + false_fails), false_passes / (false_passes + true_fails)
    return min(1.0, max(0.0, (passed / (passed + failed) - of_bad) / max(of_good - of_bad, 1e-9)))


def _with_interval(figure: Callable[..., float], counts: tuple[int, ...]) -> Rate:
    """From the figure's spread over the shares that the counts make likely, under Jeffreys' prior."""
    dice, value = random.Random(repr(counts)), figure(*counts)
    drawn = sorted(figure(*(dice.gammavariate(count + 0.5, 1) for count in counts)) for _ in range(_DRAWS))
    end = int(_DRAWS * _TAIL)
    return Rate(value, min(value, drawn[end]), max(value, drawn[-1 - end]))

"""When to conclude, and where further trials are worth their price.

A decision is a function of the trials alone, so the scheduler and the report cannot disagree. The arms are paired by
case and repetition. If nothing changed, a pair is as likely to fall as to rise, so a bet on either is a fair game, and
by Ville's inequality its wealth reaches 1/a with a chance of at most a, however often one looks.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from math import exp, log1p, sqrt
from typing import NamedTuple

from .permutation import Arms, Tails, tails
from .retest import FIRST_LOOK, Direction, Retest

# The error budget goes to the bets, to one exact test at the last repetition, and to the retests. With few
# repetitions a bet cannot grow and no retest can reach its level, so the exact test gets more.
_SHARES_FROM_REPEATS = {7: ("0.65", "0.15", "0.2"), 4: ("0.25", "0.75", "0"), 1: ("0", "1", "0")}
# The stake and the change below suit up to this many cases. A larger suite can show a smaller change.
_USUAL_CASES = 10
_STAKE = 0.55
# To give up adds no false alarm, so that rests on a normal approximation: a change of this size has become unlikely.
_CHANGE, _UNLIKELY = 0.3, -2.65
_SUGGESTIVE_Z = 2
_PRIOR_PAIRS, _PRIOR_VARIANCE = 10, 0.41
_LEANING = {"worse": Fraction("0.025"), "better": Fraction("0.1")}
_EARLY_RETEST = 4


class Decision(NamedTuple):
    direction: Direction
    p_value: Fraction
    depth: int
    """How many repetitions of every case it rests on."""
    needs: Mapping[str, int]
    """The repetitions that it has read, or would have, for each case. Fewer at hand mean that it is still open."""
    decided_by: str = ""
    is_open: bool = False
    broken: tuple[str, ...] = ()
    """Cases that a retest confirmed, whatever the others did."""
    mended: tuple[str, ...] = ()


def at_once(cases: Mapping[str, Arms], alpha: Fraction) -> Decision:
    """One test of all the trials."""
    found = tails(cases.values())
    depth = max((len(arm) for arms in cases.values() for arm in arms), default=0)
    return Decision(_direction(found, alpha), min(found), depth, {})


def look_by_look(
    cases: Mapping[str, Arms], alpha: Fraction, max_repeat: int, *, is_gate: bool = False
) -> Decision:
    """Look after each repetition, as far as the trials reach. A gate only follows up a gain that looks likely."""
    shares = next(each for least, each in _SHARES_FROM_REPEATS.items() if max_repeat >= least)
    for_bets, for_last, for_retests = (alpha * Fraction(each) for each in shares)
    retest, bets = Retest(cases, for_retests, max_repeat), _Bets(len(cases))
    drawn = min((len(arm) for arms in cases.values() for arm in arms), default=max_repeat)
    for depth in range(1, max_repeat + 1):
        if depth > drawn:
            depth = max(depth, min(FIRST_LOOK, max_repeat))
            return Decision("inconclusive", Fraction(1), depth, dict.fromkeys(cases, depth), is_open=True)
        bets.settle(ours[depth - 1] - theirs[depth - 1] for ours, theirs in cases.values())
        found = bets.tails
        direction = _direction(found, for_bets) if for_bets else "inconclusive"
        has_collapse = depth >= FIRST_LOOK and any(map(_has_collapsed, _up_to(cases, depth).values()))
        # Without a retest, only further rounds can show one broken case.
        gives_up = bets.is_hopeless(is_gate=is_gate) and (for_retests or not has_collapse)
        if depth >= FIRST_LOOK and (gives_up or direction != "inconclusive"):
            break
        # One such case would keep the bet alive for many rounds of all the others.
        if depth == _EARLY_RETEST and has_collapse:
            early = _with_retests("inconclusive", min(found), depth, retest, cases)
            if early.is_open or early.decided_by:
                return early
    if depth == max_repeat and direction == "inconclusive":
        found = tails(_up_to(cases, depth).values())
        direction = _direction(found, for_last)
    return _with_retests(direction, min(found), depth, retest, cases)


def _up_to(cases: Mapping[str, Arms], depth: int) -> dict[str, Arms]:
    return {name: (ours[:depth], theirs[:depth]) for name, (ours, theirs) in cases.items()}


def _has_collapsed(arms: Arms) -> bool:
    return not any(arms[0]) and all(arms[1])


def _with_retests(
    direction: Direction, p_value: Fraction, depth: int, retest: Retest, cases: Mapping[str, Arms]
) -> Decision:
    """A retest that could only agree is not needed."""
    decision = Decision(
        direction, p_value, depth, dict.fromkeys(cases, depth), "", False, *retest.confirmed()
    )
    if wanted := retest.needs(decision.depth, apart_from=decision.direction):
        return decision._replace(needs={**decision.needs, **wanted}, is_open=True)
    if decision.direction == "inconclusive" and (alone := retest.finding()):
        rest = tails(
            arms
            for name, arms in _up_to(cases, depth).items()
            if name not in (*decision.broken, *decision.mended)
        )
        # One mended case does not make up for others that lean the other way.
        if (rest.better if alone[0] == "worse" else rest.worse) > _LEANING[alone[0]]:
            return decision._replace(direction=alone[0], p_value=alone[1], decided_by=alone[2])
    return decision


class _Bets:
    """One on a fall and one on a rise. Each stakes the same share of its wealth on every pair."""

    def __init__(self, cases: int) -> None:
        scale = sqrt(_USUAL_CASES / max(cases, _USUAL_CASES))
        self._stake, self._change = _STAKE * scale, _CHANGE * scale
        self._log_wealth = {"fall": 0.0, "rise": 0.0}
        self._pairs, self._sum, self._squares = 0, 0.0, 0.0

    def settle(self, changes: Iterable[float]) -> None:
        for change in changes:
            self._log_wealth["fall"] += log1p(-self._stake * change)
            self._log_wealth["rise"] += log1p(self._stake * change)
            self._pairs, self._sum, self._squares = (
                self._pairs + 1,
                self._sum + change,
                self._squares + change**2,
            )

    @property
    def tails(self) -> Tails:
        """P-values that hold at any look."""
        return Tails(*(Fraction(exp(-max(0.0, each))) for each in self._log_wealth.values()))

    def is_hopeless(self, *, is_gate: bool) -> bool:
        """Not while a change looks real, however small, as a steady one of weighted scores does."""
        if self._sum**2 > _SUGGESTIVE_Z**2 * self._squares:
            return False
        return self._support(-self._change) < _UNLIKELY and self._support(self._change) < (
            0 if is_gate else _UNLIKELY
        )

    def _support(self, change: float) -> float:
        """The log likelihood ratio of this mean change against none."""
        variance = (self._squares + _PRIOR_PAIRS * _PRIOR_VARIANCE) / (self._pairs + _PRIOR_PAIRS)
        return (change * self._sum - self._pairs * change**2 / 2) / variance


def _direction(found: Tails, level: Fraction) -> Direction:
    return "worse" if found.worse <= level else "better" if found.better <= level else "inconclusive"

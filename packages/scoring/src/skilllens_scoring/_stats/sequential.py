"""When to conclude, and where further trials are worth their price.

A decision is a function of the trials alone, so the scheduler and the report cannot disagree. Each look and the
retest have their own share of the error budget; the shares add up to one, so looking often costs no extra false alarm.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import comb
from typing import Literal, NamedTuple

from .permutation import Arms, Tails, tails

Direction = Literal["better", "worse", "inconclusive"]

FIRST_LOOK = 3
_SECOND_LOOK = 6
_SHARES = {1: ["1"], 2: ["0.05", "0.75"], 3: ["0.05", "0.25", "0.5"]}
_RETEST_SHARE = Fraction("0.2")
# Past these p-values, on both sides, further looks seldom change the answer.
_HOPELESS = {FIRST_LOOK: Fraction("0.3"), _SECOND_LOOK: Fraction("0.1")}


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


def look_by_look(cases: Mapping[str, Arms], alpha: Fraction, max_repeat: int) -> Decision:
    """Go through the looks for as long as the trials reach."""
    looks = sorted({min(FIRST_LOOK, max_repeat), min(_SECOND_LOOK, max_repeat), max_repeat})
    retest = _Retest(cases, alpha * _RETEST_SHARE, max_repeat)
    for depth, share in zip(looks, _SHARES[len(looks)], strict=True):
        needs = dict.fromkeys(cases, depth)
        if any(len(arm) < depth for arms in cases.values() for arm in arms):
            return Decision("inconclusive", Fraction(1), depth, needs | retest.needs(depth), is_open=True)
        seen = {name: (ours[:depth], theirs[:depth]) for name, (ours, theirs) in cases.items()}
        found = tails(seen.values())
        decision = Decision(
            _direction(found, alpha * Fraction(share)),
            min(found),
            depth,
            needs,
            "",
            False,
            *retest.confirmed(),
        )
        # A retest is cheaper than another round of every case. One that could only agree is not needed.
        if wanted := retest.needs(depth, apart_from=decision.direction):
            return decision._replace(needs=needs | wanted, is_open=True)
        if decision.direction != "inconclusive":
            return decision
        hopeless = _HOPELESS.get(depth, _HOPELESS[_SECOND_LOOK])
        if alone := retest.finding():
            rest = tails(
                arms for name, arms in seen.items() if name not in (*decision.broken, *decision.mended)
            )
            # "Fixed one case and broke the others" must go on to the next look.
            if (rest.better if alone[0] == "worse" else rest.worse) > hopeless:
                return decision._replace(direction=alone[0], p_value=alone[1], decided_by=alone[2])
        elif min(found) > hopeless:
            break
    return decision


def _direction(found: Tails, level: Fraction) -> Direction:
    return "worse" if found.worse <= level else "better" if found.better <= level else "inconclusive"


class _Retest:
    """One broken case drowns among steady ones. A case that looks broken, or mended, is tested alone on fresh trials."""

    def __init__(self, cases: Mapping[str, Arms], level: Fraction, max_repeat: int) -> None:
        sides = (
            {name: side for name, arms in cases.items() if (side := _suspect(arms))}
            if max_repeat > FIRST_LOOK
            else {}
        )
        self._wanted: dict[str, tuple[Direction, int]] = {}
        self._confirmed: list[tuple[Direction, Fraction, str]] = []
        for name, side in sides.items():
            own_level = level / list(sides.values()).count(side)
            self._follow(name, cases[name], side, own_level, min(_enough(own_level), max_repeat - FIRST_LOOK))

    def needs(self, at_least: int, apart_from: Direction = "inconclusive") -> dict[str, int]:
        return {
            name: max(count, at_least) for name, (side, count) in self._wanted.items() if side != apart_from
        }

    def confirmed(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The cases that broke, and those that were mended."""
        broken, mended = (
            tuple(name for side, _, name in self._confirmed if side == each) for each in ("worse", "better")
        )
        return broken, mended

    def finding(self) -> tuple[Direction, Fraction, str] | None:
        """The clearest confirmed case, if all point the same way."""
        return min(self._confirmed) if len({side for side, _, _ in self._confirmed}) == 1 else None

    def _follow(self, name: str, arms: Arms, side: Direction, level: Fraction, size: int) -> None:
        low, high = (
            list(arm[FIRST_LOOK : FIRST_LOOK + size]) for arm in (arms if side == "worse" else arms[::-1])
        )
        drawn = min(len(low), len(high))
        # Giving up once the level is out of reach can only lower the chance of a false alarm.
        at_best = tails([(low[:drawn] + [0.0] * (size - drawn), high[:drawn] + [1.0] * (size - drawn))]).worse
        if at_best <= level and drawn == size:
            self._confirmed.append((side, at_best, name))
        elif at_best <= level:
            self._wanted[name] = side, FIRST_LOOK + (min(size, FIRST_LOOK) if drawn < FIRST_LOOK else size)


def _suspect(arms: Sequence[Sequence[float]]) -> Direction | None:
    ours, theirs = (arm[:FIRST_LOOK] for arm in arms)
    if min(len(ours), len(theirs)) < FIRST_LOOK:
        return None
    return (
        "worse"
        if not any(ours) and sum(theirs) >= 2
        else "better"
        if not any(theirs) and sum(ours) >= 2
        else None
    )


def _enough(level: Fraction) -> int:
    """One more trial than the fewest that can reach the level, so that one stray result is forgiven."""
    return 1 + next(size for size in range(1, 1000) if Fraction(1, comb(2 * size, size)) <= level)

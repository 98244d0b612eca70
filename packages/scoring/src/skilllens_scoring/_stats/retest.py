"""One broken case drowns among steady ones. A case that looks broken, or mended, is tested alone on fresh trials."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import comb
from typing import Literal

from .permutation import Arms, tails

Direction = Literal["better", "worse", "inconclusive"]

FIRST_LOOK = 2
"""The repetitions that every case gets. They choose the cases to retest, and are no part of a retest."""
_STEP = 2


class Retest:
    """The suspects on each side share `level`."""

    def __init__(self, cases: Mapping[str, Arms], level: Fraction, max_repeat: int) -> None:
        sides = {name: side for name, arms in cases.items() if (side := _suspect(arms))} if level else {}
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
            self._wanted[name] = side, FIRST_LOOK + (min(size, drawn + _STEP) if drawn < 2 * _STEP else size)


def _suspect(arms: Sequence[Sequence[float]]) -> Direction | None:
    ours, theirs = (arm[:FIRST_LOOK] for arm in arms)
    if min(len(ours), len(theirs)) < FIRST_LOOK:
        return None
    return (
        "worse"
        if not any(ours) and sum(theirs) >= 1
        else "better"
        if not any(theirs) and sum(ours) >= 1
        else None
    )


def _enough(level: Fraction) -> int:
    """One more trial than the fewest that can reach the level, so that one stray result is forgiven."""
    return 1 + next(size for size in range(1, 1000) if Fraction(1, comb(2 * size, size)) <= level)

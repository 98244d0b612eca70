"""What one of many parts does to the pass rate, from trials that each left out a random half of them."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

from skilllens_records import Finding

from .comparison import FALSE_ALARMS
from .intervals import for_these_cases, mean_change
from .permutation import Arms, smallest_p, tails

Credits = Sequence[float | None]
"""`None` is a trial without a result."""

_CLEAR_FALL = 0.5


class Effect(NamedTuple):
    finding: Finding = "not shown"
    effect: float | None = None
    low: float | None = None
    high: float | None = None
    cases: tuple[str, ...] = ()


def effect_of(cases: Mapping[str, tuple[Credits, Credits]], parts: int) -> Effect:
    """`cases` has the credits with the part and without it.

    Which trials had the part was drawn apart from every other part, so the test within cases is exact whatever those do.
    """
    known = {name: (_known(ours), _known(theirs)) for name, (ours, theirs) in cases.items()}
    scored: dict[str, Arms] = {name: arms for name, arms in known.items() if min(map(len, arms)) > 1}
    if not scored:
        return Effect()
    level = FALSE_ALARMS / (2 * parts)
    effect = mean_change(list(scored.values()))
    low, high = for_these_cases(list(scored.values()), NormalDist().inv_cdf(1 - float(level)))
    # A finding must stand even if every trial without a result had gone against it.
    if effect > 0 and tails(_filled(cases, 0.0)).better <= level:
        falls = {name: mean_change([arms]) for name, arms in scored.items()}
        bar = min(_CLEAR_FALL, max(falls.values()))
        needing = sorted((name for name in falls if falls[name] >= bar), key=lambda name: -falls[name])
        return Effect("needed", effect, max(low, 0.0), high, tuple(needing))
    if effect < 0 and tails(_filled(cases, 1.0)).worse <= level:
        return Effect("harmful", effect, low, min(high, 0.0))
    return Effect("not shown", effect, min(low, 0.0), max(high, 0.0))


def can_show_an_effect(cases: int, each_way: int, parts: int) -> bool:
    return each_way > 1 and smallest_p([each_way] * cases) <= FALSE_ALARMS / (2 * parts)


def _known(credits: Credits) -> list[float]:
    return [each for each in credits if each is not None]


def _filled(cases: Mapping[str, tuple[Credits, Credits]], with_it: float) -> list[Arms]:
    return [
        (
            [with_it if each is None else each for each in ours],
            [1 - with_it if each is None else each for each in theirs],
        )
        for ours, theirs in cases.values()
    ]

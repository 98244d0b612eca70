"""95% intervals for a pass rate, and for a change in one."""

from collections.abc import Sequence
from math import fsum, sqrt
from statistics import fmean

from .permutation import Arms

Z = 1.959964


def wilson(passes: float, trials: float) -> tuple[float, float]:
    """The 95% Wilson score interval. Without trials it is everything."""
    if not trials:
        return 0.0, 1.0
    centre = (passes + Z**2 / 2) / (trials + Z**2)
    half = Z * sqrt(passes * (trials - passes) / trials + Z**2 / 4) / (trials + Z**2)
    return 0.0 if not passes else centre - half, 1.0 if passes == trials else centre + half


def mean_change(cases: Sequence[Arms]) -> float:
    return round(fmean(fmean(ours) - fmean(theirs) for ours, theirs in cases), 12) + 0.0


def for_these_cases(cases: Sequence[Arms], z: float = Z) -> tuple[float, float]:
    """Needs two trials an arm. The padding keeps it from having no width when all trials agree."""
    repeats = 2 * len(cases) / fsum(1 / len(arm) for arms in cases for arm in arms)
    trials = len(cases) * repeats
    spread = z * sqrt(repeats**2 * fsum(_variance(arm) / len(arm) for arms in cases for arm in arms) + 2)
    gained = mean_change(cases) * trials
    return _clipped((gained - spread) / (trials + 2), (gained + spread) / (trials + 2))


def for_similar_cases(cases: Sequence[Arms]) -> tuple[float, float]:
    """A t interval on the cases' changes, with a +1 and a -1 added. Only more cases narrow it much."""
    changes = [1.0, -1.0, *(fmean(ours) - fmean(theirs) for ours, theirs in cases)]
    half = _t_quantile(len(changes) - 1) * sqrt(_variance(changes) / len(changes))
    return _clipped(fmean(changes) - half, fmean(changes) + half)


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return fsum((value - mean) ** 2 for value in values) / (len(values) - 1)


def _clipped(low: float, high: float) -> tuple[float, float]:
    return max(low, -1.0), min(high, 1.0)


def _t_quantile(degrees: int) -> float:
    """Student's 97.5% point: tabulated where the series in 1/degrees is off in the third digit."""
    series = Z + 2.37227 / degrees + 2.82250 / degrees**2 + 2.55585 / degrees**3 + 1.58953 / degrees**4
    return {2: 4.3027, 3: 3.1824, 4: 2.7764}.get(degrees, series)

"""Intervals for a pass rate."""

from math import sqrt

Z = 1.959964


def wilson(passes: float, trials: int) -> tuple[float, float]:
    """The 95% Wilson score interval. Without trials it is everything."""
    if not trials:
        return 0.0, 1.0
    centre = (passes + Z**2 / 2) / (trials + Z**2)
    half = Z * sqrt(passes * (trials - passes) / trials + Z**2 / 4) / (trials + Z**2)
    return 0.0 if not passes else centre - half, 1.0 if passes == trials else centre + half

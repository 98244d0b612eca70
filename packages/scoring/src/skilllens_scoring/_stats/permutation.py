"""The exact permutation test within cases.

If the skill changes nothing, then within a case any choice of which trials were the candidate's is as likely as any
other. The test counts those choices, in integers, so it needs no seed and is the same for arms in either order.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import comb, gcd, sqrt
from statistics import NormalDist
from typing import NamedTuple

Arms = tuple[Sequence[float], Sequence[float]]
"""One case's credits, from 0 to 1: the candidate's, and the baseline's."""

_STEPS = 20
# Counting takes time in the square of this. Past it, the sum is as good as normal.
_MAX_EXACT_WIDTH = 3_000
_MAX_EXACT_TRIALS = 400


class Tails(NamedTuple):
    """The chance of a candidate at least this bad, and at least this good."""

    worse: Fraction
    better: Fraction


def tails(cases: Iterable[Arms]) -> Tails:
    steps = [
        ([round(c * _STEPS) for c in ours], [round(c * _STEPS) for c in theirs]) for ours, theirs in cases
    ]
    telling = [
        (ours, sorted(ours + theirs))
        for ours, theirs in steps
        if ours and theirs and len({*ours, *theirs}) > 1
    ]
    if not telling:
        return Tails(Fraction(1), Fraction(1))
    unit = gcd(*(value for _, pooled in telling for value in pooled))
    pools = [(tuple(value // unit for value in pooled), len(ours)) for ours, pooled in telling]
    seen = sum(sum(ours) for ours, _ in telling) // unit
    if (
        sum(sum(pooled) for pooled, _ in pools) > _MAX_EXACT_WIDTH
        or max(len(p) for p, _ in pools) > _MAX_EXACT_TRIALS
    ):
        return _normal_tails(pools, seen)
    ways = [1]
    for pooled, size in pools:
        ways = _convolve(ways, _subset_sums(pooled, size))
    total = sum(ways)
    return Tails(Fraction(sum(ways[: seen + 1]), total), Fraction(sum(ways[seen:]), total))


def smallest_p(repeats: Iterable[int]) -> Fraction:
    """The p-value if every case were to fall from always passing to never."""
    smallest = Fraction(1)
    for count in repeats:
        smallest /= comb(2 * count, count)
        if smallest < 1e-12:
            break
    return smallest


@lru_cache(maxsize=4096)
def _subset_sums(pooled: tuple[int, ...], size: int) -> tuple[tuple[int, int], ...]:
    """Each sum that `size` of the values can have, and in how many ways."""
    ways = Counter({(0, 0): 1})
    for value, available in Counter(pooled).items():
        before, ways = ways, Counter()
        for (taken, total), count in before.items():
            for more in range(min(available, size - taken) + 1):
                ways[taken + more, total + more * value] += count * comb(available, more)
    return tuple((total, count) for (taken, total), count in ways.items() if taken == size)


def _convolve(ways: list[int], sums: Sequence[tuple[int, int]]) -> list[int]:
    combined = [0] * (len(ways) + max(total for total, _ in sums))
    for total, count in sums:
        for position, earlier in enumerate(ways, total):
            combined[position] += earlier * count
    return combined


def _normal_tails(pools: Sequence[tuple[tuple[int, ...], int]], seen: int) -> Tails:
    mean = variance = Fraction(0)
    for pooled, size in pools:
        n, total = len(pooled), sum(pooled)
        mean += Fraction(size * total, n)
        variance += Fraction(
            size * (n - size) * (n * sum(value**2 for value in pooled) - total**2), n**2 * (n - 1)
        )
    worse, better = (
        NormalDist().cdf((float(side * (seen - mean)) + 0.5) / sqrt(variance)) for side in (1, -1)
    )
    return Tails(Fraction(worse), Fraction(better))

"""The one way in which cases add up to a pass rate."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from skilllens_records import CaseResult
from skilllens_schema import Config

from .._stats.comparison import first_repeats


class Tally(NamedTuple):
    """Results by kind. They are whole numbers, unless some were weighed down."""

    passed: Fraction = Fraction(0)
    failed: Fraction = Fraction(0)
    errored: Fraction = Fraction(0)
    unfinished: Fraction = Fraction(0)

    @property
    def total(self) -> Fraction:
        return self.passed + self.failed + self.errored

    @property
    def pass_rate(self) -> float | None:
        return float(self.passed / self.total) if self.total else None

    @property
    def best_pass_rate(self) -> float | None:
        return float((self.passed + self.errored) / self.total) if self.total else None

    @property
    def measured_pass_rate(self) -> float | None:
        scored = self.passed + self.failed
        return float(self.passed / scored) if scored else None


def count(cases: Iterable[CaseResult]) -> Tally:
    """A case with a threshold counts once, and any other once for each run."""
    return Tally(*(Fraction(sum(column)) for column in zip(*map(_results, cases), strict=True)))


def weigh(cases: Iterable[CaseResult], config: Config) -> Tally:
    """As `count`, but the further runs of `--repeat auto` add no weight: they go to the cases that are extreme."""
    if config.repeat != "auto":
        return count(cases)
    first_round = first_repeats(config)
    rows = (
        [Fraction(each * first_round, max(first_round, sum(results))) for each in results]
        for results in map(_results, cases)
    )
    return Tally(*(Fraction(sum(column)) for column in zip(*rows, strict=True)))


def _results(case: CaseResult) -> tuple[int, ...]:
    if case.xfail:
        return 0, 0, case.errored, 0
    if case.threshold is None and case.status != "ungraded":
        return case.passed, case.runs - case.passed - case.errored, case.errored, case.not_run
    return tuple(int(case.status == kind) for kind in Tally._fields)

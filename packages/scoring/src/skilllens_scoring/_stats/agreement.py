"""Keeps a verdict and its interval from saying different things.

The verdict comes from a one-sided test that needs no approximation. The interval is approximate and two-sided, and is about one
comparison at one look. Near the line the two can differ, and then the test is right.
"""

from msgspec.structs import replace

from skilllens_records import Verdict

_STRICTER_TEST = (
    "the interval leaves out zero, but it is approximate; the test, which allows for every "
    "comparison and look of this run, cannot rule out chance"
)
_UNEVEN_CASES = "the test weighs a case by its trials, and the mean over cases does not show this change"


def interval_agrees(verdict: Verdict) -> bool:
    """Whether the interval lies wholly on the side that a `better` or `worse` verdict names."""
    assert verdict.low is not None and verdict.high is not None
    return verdict.low > 0 if verdict.verdict == "better" else verdict.high < 0


def with_interval_on_its_side(verdict: Verdict) -> Verdict:
    """A `better` or `worse` verdict, without the part of its interval that the test has ruled out."""
    assert verdict.delta is not None and verdict.low is not None and verdict.high is not None
    if verdict.verdict == "better" and verdict.delta > 0:
        return replace(verdict, low=max(verdict.low, 0.0))
    if verdict.verdict == "worse" and verdict.delta < 0:
        return replace(verdict, high=min(verdict.high, 0.0))
    return replace(verdict, low=None, high=None, interval=None, reason=_UNEVEN_CASES)


def with_doubt_explained(verdict: Verdict) -> Verdict:
    """An `inconclusive` verdict, with a reason if its interval looks like a conclusion."""
    assert verdict.low is not None and verdict.high is not None
    return verdict if verdict.low <= 0 <= verdict.high else replace(verdict, reason=_STRICTER_TEST)

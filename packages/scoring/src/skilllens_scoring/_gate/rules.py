"""What the rules of the gate read, and how they word a miss."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from msgspec import Struct

from skilllens_records import CaseResult, Delta, RunFacts, SpendCeiling, Verdict
from skilllens_schema import Config

from .weights import weigh


class Run(Struct, frozen=True):
    """What the rules read."""

    facts: RunFacts
    cases: Sequence[CaseResult]
    delta: Delta | None
    ceiling: SpendCeiling | None
    verdicts: Sequence[Verdict]


class Reason(NamedTuple):
    text: str
    shown_by_outcomes: bool = False
    skill: str = ""
    """The skill that it is about, if it is about one."""


def missed_pass_rate(cases: Sequence[CaseResult], minimum: float, config: Config) -> str | None:
    """Words for a pass rate under `minimum`, unless the trials that were not run could still meet it."""
    tally = weigh(cases, config)
    if not tally.total:
        return None
    at_best = (tally.passed + tally.unfinished) / (tally.total + tally.unfinished)
    return shortfall(at_best, minimum) and shortfall(tally.passed / tally.total, minimum)


def missed_on_runners(cases: Sequence[CaseResult], minimum: float, config: Config) -> Iterator[str]:
    """As `missed_pass_rate`, for each runner on its own: a strong model must not make up for a weak one."""
    runners = dict.fromkeys(case.runner for case in cases)
    for runner in runners:
        if missed := missed_pass_rate([case for case in cases if case.runner == runner], minimum, config):
            yield missed + (f" on runner {runner!r}" if len(runners) > 1 else "")


def shortfall(rate: Fraction, minimum: float, sign: str = "") -> str | None:
    """Words for a missed minimum, with enough digits to tell the two figures apart."""
    # A float's repr is the decimal as it was typed; the float nearest to 0.1 is more than a tenth.
    required = Fraction(repr(minimum))
    if rate >= required:
        return None
    digits = next((n for n in range(15) if round(rate * 100, n) < required * 100), 15)
    got, wanted = float(round(rate * 100, digits)), float(required * 100)
    return f"{got:{sign}.{digits}f}% is below the required {wanted:{sign}.15g}%"

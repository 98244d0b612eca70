"""What a run has paid, and its ceiling."""

from collections.abc import Iterable, Sequence
from math import fsum

from msgspec.structs import replace

from skilllens_records import Outcome, RunFacts, RunnerSettings, Usage
from skilllens_runners import find_runner
from skilllens_schema import UserError

# Prices are summed as floats, and ten cents must add up to a dime.
_DIGITS = 12
# A trial in flight is taken to cost up to this many times the dearest so far, or as much as any is forecast to.
_RESERVE = 3


class Ceiling:
    """Counts each recording as it ends, the judge's too, so that no trial starts on money already spent."""

    def __init__(
        self, limit_usd: float | None, agents_usd: float = 0, judge_usd: float = 0, elsewhere_usd: float = 0
    ) -> None:
        self._limit = limit_usd
        self._agents, self._judge = [agents_usd], [judge_usd]
        self._spent = agents_usd + judge_usd + elsewhere_usd
        self._unpriced = False
        self._dearest = {"trial": 0.0, "question": 0.0}

    def add(self, usage: Usage, *, is_question: bool) -> None:
        if paid := usage.known_usd:
            (self._judge if is_question else self._agents).append(paid)
            self._spent += paid
            kind = "question" if is_question else "trial"
            self._dearest[kind] = max(self._dearest[kind], paid)
        self._unpriced |= None in (usage.cost_usd, usage.user_cost_usd)

    def with_unscored(self, facts: RunFacts, outcomes: Sequence[Outcome]) -> RunFacts:
        """`facts`, with all that was paid and that none of `outcomes` shows."""
        agents = fsum(outcome.trial_usd for outcome in outcomes)
        judge = fsum(score.cost_usd or 0 for outcome in outcomes for score in outcome.scores)
        return replace(
            facts,
            unscored_cost_usd=max(0.0, round(fsum(self._agents) - agents, _DIGITS)),
            unscored_judge_cost_usd=max(0.0, round(fsum(self._judge) - judge, _DIGITS)),
        )

    def room(self, most: int, dearest_ahead: float) -> int:
        """How many trials may be in flight, if all but the last are to fit below the ceiling."""
        if self._limit is None or not (reserve := max(dearest_ahead, _RESERVE * sum(self._dearest.values()))):
            return most
        return min(most, 1 + int(max(0, self._limit - self._spent) / reserve))

    @property
    def objection(self) -> str:
        """Why no further trial may start; empty while there is room."""
        if self._limit is None:
            return ""
        if round(self._spent, _DIGITS) >= self._limit:
            return f"the spend ceiling of ${self._limit:g} was reached"
        return "the spend ceiling cannot be kept once a trial has no price" if self._unpriced else ""


def refuse_unpriced(role: str, used: Iterable[RunnerSettings]) -> None:
    """A ceiling over spend that cannot be counted would be a false promise."""
    for settings in used:
        if reason := find_runner(settings.plugin).why_unpriced(settings):
            raise UserError(
                f"--max-spend cannot be kept with the {role} {settings.name!r}: {reason}; drop the ceiling"
            )

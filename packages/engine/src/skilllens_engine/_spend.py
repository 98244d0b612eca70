"""The spend ceiling."""

from collections.abc import Iterable

from skilllens_records import RunnerSettings, Usage
from skilllens_runners import find_runner
from skilllens_schema import UserError


class Ceiling:
    """Counts each recording as it ends, the judge's too, so that no trial starts on money already spent."""

    def __init__(self, limit_usd: float | None, spent_usd: float = 0) -> None:
        self._limit = limit_usd
        self._spent = spent_usd
        self._unpriced = False

    def add(self, usage: Usage) -> None:
        self._spent += (usage.cost_usd or 0) + usage.retry_cost_usd
        self._unpriced |= usage.cost_usd is None

    @property
    def objection(self) -> str:
        """Why no further trial may start; empty while there is room."""
        if self._limit is None:
            return ""
        # Prices are summed as floats, and ten cents must add up to a dime.
        if round(self._spent, 12) >= self._limit:
            return f"the spend ceiling of ${self._limit:g} was reached"
        return "the spend ceiling cannot be kept once a trial has no price" if self._unpriced else ""


def refuse_unpriced(role: str, used: Iterable[RunnerSettings]) -> None:
    """A ceiling over spend that cannot be counted would be a false promise."""
    for settings in used:
        if reason := find_runner(settings.plugin).why_unpriced(settings):
            raise UserError(
                f"--max-spend cannot be kept with the {role} {settings.name!r}: {reason}; drop the ceiling"
            )

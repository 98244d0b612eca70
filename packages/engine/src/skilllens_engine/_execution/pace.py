"""How many trials run at once under `concurrency = "auto"`."""

import math
import os
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from .._planning.plan import Plan

MOST_AT_ONCE = 64
_PROCESSES_A_CORE, _MEGABYTES_A_PROCESS = 2, 750
# Quicker work waits for this process more than for a provider, and gains nothing from company.
_WORTH_SHARING_SECONDS = 0.2
# Where replies only queue, twice the trials take twice as long each.
_QUEUING = 1.35
_ENOUGH_ENDED = 0.75
_HEADROOM = 3
# The first trials also load libraries, so one that is a little slow shows nothing.
_WARM_UP_SECONDS = 2
_LONGEST_REST = 16


def most_at_once(plan: Plan) -> int:
    """The user's number, or else the bound of `auto`. Products and containers take this machine's cores and memory."""
    if plan.config.concurrency != "auto":
        return plan.config.concurrency
    is_heavy = any(each.product for each in plan.agents) or any(
        each.candidate.container for each in plan.subjects
    )
    if not is_heavy or plan.config.scheduler:
        return MOST_AT_ONCE
    by_cores = _PROCESSES_A_CORE * (os.cpu_count() or 1)
    return max(1, min(MOST_AT_ONCE, by_cores, _free_megabytes() // _MEGABYTES_A_PROCESS))


def _free_megabytes() -> int:
    with suppress(OSError, ValueError):
        words = Path("/proc/meminfo").read_text().split()
        return int(words[words.index("MemAvailable:") + 1]) // 1024
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**21


class Pace:
    """It doubles while trials take about as long as at half the width, and halves when they do not.

    A rate limit and a server's queue both show as longer trials. After halving, it rests before it tries again.
    """

    def __init__(self, most: int, timeout_seconds: float) -> None:
        self._most, self._timeout = most, timeout_seconds
        self._level, self._round, self._tickets, self._peak = 0, 1, 0, 0
        self._seconds: list[float] = []
        self._usual: dict[int, float] = {}
        self._longest, self._rest, self._next_rest = 0.0, 0, 1
        self._slow_for = 0.0

    @property
    def width(self) -> int:
        return min(1 << self._level, self._most)

    def ticket(self, in_flight: int) -> int:
        """For a trial that starts. Only the first of a round are timed, since later ones would be the quick ones."""
        self._tickets, self._peak = self._tickets + 1, max(self._peak, in_flight)
        return self._round if self._tickets <= self.width else 0

    def ended(self, ticket: int, seconds: float) -> None:
        self._slow_for = self._slow_for + seconds if seconds >= _WORTH_SHARING_SECONDS else 0
        if not self._slow_for or (self._round == 1 and self._slow_for < _WARM_UP_SECONDS):
            self._tickets -= ticket == self._round
            return
        self._longest = max(self._longest, seconds)
        if ticket == self._round:
            self._seconds.append(seconds)
            if len(self._seconds) >= math.ceil(_ENOUGH_ENDED * self.width):
                self._end_round(fmean(self._seconds))

    def _end_round(self, seconds: float) -> None:
        level = self._level
        self._usual[level] = fmean([seconds, self._usual.get(level, seconds)])
        if level and seconds > _QUEUING * self._usual[level - 1]:
            self._level = level - 1
            self._rest, self._next_rest = self._next_rest, min(2 * self._next_rest, _LONGEST_REST)
        elif self._rest:
            self._rest -= 1
        elif (
            self._peak >= self.width and self.width < self._most and _HEADROOM * self._longest < self._timeout
        ):
            self._level += 1
        self._round, self._tickets, self._peak, self._seconds = self._round + 1, 0, 0, []

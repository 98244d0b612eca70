"""What the user sees while trials run: a live bar on a terminal, plain lines anywhere else."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from skilllens_engine import Forecast, Plan, Sink
from skilllens_records import NotRun, Outcome
from skilllens_reporting._internal import dollars
from skilllens_schema._internal import counted

from ._terminal import is_live, show, tell

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LINES = 5


class Tally(Sink):
    """Counts a run, and announces its plan."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        self._announce = announce
        self.total = 0
        self.statuses: Counter[str] = Counter()
        self._spent = 0.0
        self._unpriced = 0
        self._started = time.monotonic()

    def started(self, plan: Plan) -> None:
        for warning in plan.warnings:
            tell(warning)
        if plan.spends and plan.subjects and plan.replays is None and not plan.study:
            self._announce(_plan_line(plan))
        self._started = time.monotonic()

    def expected(self, forecast: Forecast) -> None:
        self._announce(forecast_line(forecast))

    def scheduled(self, count: int) -> None:
        self.total += count
        self.changed()

    def scored(self, outcome: Outcome) -> None:
        self.statuses[outcome.status] += 1
        self._spent += outcome.spend_usd
        self._unpriced += bool(outcome.unpriced)
        self.changed()

    def skipped(self, trial: NotRun) -> None:
        self.total -= 1
        self.changed()

    def warned(self, message: str) -> None:
        tell(message)

    def changed(self) -> None:
        """Called after each change of the counts."""

    def __str__(self) -> str:
        done = self.statuses.total()
        parts = [f"{done}/{self.total} done", f"{self.statuses['failed']} failed"]
        if self.statuses["errored"]:
            parts.append(f"{self.statuses['errored']} errored")
        if self._spent or not self._unpriced:
            parts.append(f"${self._spent:.4f} spent")
        if self._unpriced:
            parts.append(f"{self._unpriced} unpriced")
        if 0 < done < self.total:
            minutes, seconds = divmod(
                round((time.monotonic() - self._started) / done * (self.total - done)), 60
            )
            parts.append(f"about {minutes}:{seconds:02} left")
        return ", ".join(parts)


class PlainProgress(Tally):
    """A line now and then, so that a CI log shows life without drowning the report."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        super().__init__(announce)
        self._told_at = -float("inf")
        self._spends = False

    def started(self, plan: Plan) -> None:
        super().started(plan)
        self._spends = plan.spends

    def changed(self) -> None:
        if self._spends and self.statuses and time.monotonic() - self._told_at >= _SECONDS_BETWEEN_LINES:
            self._told_at = time.monotonic()
            tell(f"Progress: {self}")


class LiveProgress(Tally):
    """One line that is redrawn, and gone when the report is printed."""

    def __init__(self, announce: Callable[[str], None], bar: "Progress") -> None:
        super().__init__(announce)
        self._bar = bar
        self._task = bar.add_task("")

    def scheduled(self, count: int) -> None:
        self._bar.start()
        super().scheduled(count)

    def changed(self) -> None:
        self._bar.update(self._task, total=self.total, completed=self.statuses.total(), description=str(self))


@contextmanager
def progress(*, quiet: bool = False, silent: bool = False) -> Iterator[Sink]:
    """The kind of progress that suits standard error. A `silent` one leaves only warnings behind."""
    announce = (lambda _: None) if silent else tell if quiet else show
    if not is_live(sys.stderr):
        yield Tally(announce) if silent else PlainProgress(announce)
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn

    columns = (SpinnerColumn(), BarColumn(20), "{task.description}")
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    try:
        yield LiveProgress(announce, bar)
    finally:
        bar.stop()


def _plan_line(plan: Plan) -> str:
    arms = 2 if plan.config.baseline_kind else 1
    runners, repeats = (
        len(plan.runners),
        max(plan.config.max_repeat if each.adaptive else each.repeat for each in plan.subjects),
    )
    cases = len(plan.subjects) // runners
    # Word for word as in skill-lens 0.25.0, whose users' scripts may read it.
    return (
        f"Plan: up to {arms} arm(s) x {repeats} repeat(s) x {runners} runner(s) x {cases} case(s) "
        f"= {arms * repeats * runners * cases} runs"
    )


def forecast_line(forecast: Forecast) -> str:
    source = f"kept from run {forecast.resumed_run}" if forecast.resumed_run else "reused"
    line = f"{counted(forecast.stored, 'trial')} {source}, {forecast.fresh} to run"
    line += f", and up to {forecast.further} more" if forecast.further else ""
    if not (forecast.fresh or forecast.further):
        return line
    usd = forecast.cost_usd
    cost = f"{dollars(usd.low)} to {dollars(usd.high)}" if usd else "cost unknown"
    low, high = (divmod(round(seconds), 60) for seconds in (forecast.seconds.low, forecast.seconds.high))
    return f"{line}; from {forecast.basis} {cost}, {low[0]}:{low[1]:02} to {high[0]}:{high[1]:02} minutes"

"""What gets a run's trials run, and what hears of them."""

from typing import Protocol

from skilllens_records import Exchange, NotRun, Outcome, Product, Recording, Trial, Usage

from .._history.forecast import Forecast
from .._planning.plan import Plan


class Executor(Protocol):
    """Gets a trial run, somewhere."""

    products: dict[str, Product]
    """The installed agents that it runs, by runner."""
    abandoned: list[tuple[Trial, Usage]]
    """The trials that were cancelled, with what each is known to have used."""

    @property
    def room(self) -> int | None:
        """How many trials it can run at once just now, at least 1. `None` if it sets no limit."""

    async def execute(self, trial: Trial) -> Recording:
        """A failure is part of the recording, not an exception.

        An agent's recording may hold a credential: keep or show it only through `redacted`.
        """


class Sink:
    """Hears a run as it goes. Override what you need."""

    def started(self, plan: Plan) -> None:
        """Every check has passed, and the first request is about to be sent."""

    def expected(self, forecast: Forecast) -> None:
        """The store has been consulted, in a run that spends."""

    def scheduled(self, count: int) -> None:
        """This many more trials are due."""

    def heard(self, trial: Trial, exchange: Exchange) -> None:
        """A product has sent or been sent a message."""

    def recorded(self, trial: Trial, recording: Recording) -> None:
        """A trial has ended, and is not yet scored."""

    def scored(self, outcome: Outcome) -> None:
        """A trial has its outcome."""

    def skipped(self, trial: NotRun) -> None:
        """A scheduled trial will not start."""

    def warned(self, message: str) -> None:
        """Something that the user should hear before the run ends."""

"""Hearing Ctrl-C and SIGTERM."""

import signal
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import trio

from skilllens_records import StopCause


@contextmanager
def interrupting(
    signals: Collection[signal.Signals], stop: Callable[[StopCause, str], None]
) -> Iterator[None]:
    """Unlike trio's receiver this needs no task, so it can outlast the loop and cover the clean-up."""
    token = trio.lowlevel.current_trio_token()

    def handle(number: int, _: object) -> None:
        cause: StopCause = "SIGINT" if number == signal.SIGINT else "SIGTERM"
        token.run_sync_soon(stop, cause, f"interrupted by {signal.Signals(number).name}")

    before = {number: signal.signal(number, handle) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

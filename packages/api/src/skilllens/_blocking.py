"""An open run for code that is not async. Its event loop has a thread of its own, so the caller's may have any other."""

import threading
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import wait
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from skilllens_engine import Plan, Run, open_run
from skilllens_records import Origin
from skilllens_schema._internal import first_error

from ._storing import Storing

T = TypeVar("T")

_POLL_SECONDS = 0.1


class BlockingRun:
    def __init__(self, portal: BlockingPortal, run: Run) -> None:
        self.run = run
        """Only a workflow may call its methods."""
        self._portal = portal

    def do(self, workflow: Callable[[Run], Awaitable[T]], given_up: threading.Event | None = None) -> T:
        """Wait for a workflow. Ctrl-C, or `given_up`, stops the run, which keeps what it has paid for."""
        future = self._portal.start_task_soon(workflow, self.run)
        try:
            while not wait([future], _POLL_SECONDS).done:
                if given_up and given_up.is_set():
                    self._portal.call(self.run.stop, "caller", "its caller was cancelled")
        except KeyboardInterrupt:
            self._portal.call(self.run.stop, "SIGINT", "interrupted by SIGINT")
            wait([future])
            raise
        return future.result()


@contextmanager
def blocking_run(
    plan: Plan, storing: Storing, origin: Origin, config_file: Path | None
) -> Iterator[BlockingRun]:
    """As `open_run`. The plan's warnings are Python's."""

    @asynccontextmanager
    async def opened() -> AsyncIterator[Run]:
        # SQLite's connection belongs to the thread that opens it.
        with storing.keeping(origin, config_file, warnings.warn) as keeping:
            async with open_run(plan, keeping=keeping) as run:
                yield run

    for warning in plan.warnings:
        warnings.warn(warning, stacklevel=2)
    try:
        with start_blocking_portal("trio") as portal, portal.wrap_async_context_manager(opened()) as run:
            yield BlockingRun(portal, run)
    except BaseExceptionGroup as group:
        raise first_error(group) from None

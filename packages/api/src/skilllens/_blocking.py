"""An open run for code that is not async. Its event loop has a thread of its own, so the caller's may have any other."""

import math
import threading
import warnings
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import trio

from skilllens_engine import Keeping, Plan, Run, open_run
from skilllens_records import Origin
from skilllens_schema._internal import first_error

from ._storing import Storing

T = TypeVar("T")

_POLL_SECONDS = 0.05


class BlockingRun:
    """anyio's portal would not do: it cannot be called from a thread that runs trio itself."""

    run: Run
    """Only a workflow may call its methods."""

    def __init__(
        self, thread: ThreadPoolExecutor, plan: Plan, keeping: AbstractContextManager[Keeping]
    ) -> None:
        self._send, self._due = trio.open_memory_channel[Callable[[], Awaitable[None]]](math.inf)
        self._opened, self._closing = Future[None](), threading.Event()
        self._ended = thread.submit(trio.run, self._serve, plan, keeping)

    def do(self, workflow: Callable[[Run], Awaitable[T]], given_up: threading.Event | None = None) -> T:
        """Wait for a workflow. Ctrl-C, or `given_up`, stops the run, which keeps what it has paid for."""
        result = Future[T]()

        async def work() -> None:
            result.set_result(await workflow(self.run))

        self.wait_until_open()
        self._in_its_thread(self._send.send_nowait, work)
        try:
            while not self._is_done(result):
                if given_up and given_up.is_set():
                    self._in_its_thread(self.run.stop, "caller", "its caller was cancelled")
        except KeyboardInterrupt:
            self._in_its_thread(self.run.stop, "SIGINT", "interrupted by SIGINT")
            raise
        return result.result()

    def wait_until_open(self) -> None:
        while not self._is_done(self._opened):
            pass

    def close(self) -> None:
        self._closing.set()
        if self._opened.done():
            self._in_its_thread(self._send.close)
        self._raise_what_ended_it()

    async def _serve(self, plan: Plan, keeping: AbstractContextManager[Keeping]) -> None:
        self._token = trio.lowlevel.current_trio_token()
        # SQLite's connection belongs to the thread that opens it.
        with keeping as kept:
            async with open_run(plan, keeping=kept) as self.run:
                self._opened.set_result(None)
                if not self._closing.is_set():
                    async for work in self._due:
                        await work()

    def _is_done(self, future: Future[Any]) -> bool:
        wait([future, self._ended], _POLL_SECONDS, "FIRST_COMPLETED")
        if self._ended.done():
            self._raise_what_ended_it()
        return future.done()

    def _raise_what_ended_it(self) -> None:
        if error := self._ended.exception():
            raise first_error(error)

    def _in_its_thread(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(partial(function, *arguments))


@contextmanager
def blocking_run(
    plan: Plan, storing: Storing, origin: Origin, config_file: Path | None
) -> Iterator[BlockingRun]:
    """As `open_run`. The plan's warnings are Python's."""
    for warning in plan.warnings:
        warnings.warn(warning, stacklevel=2)
    with ThreadPoolExecutor(1) as thread:
        opened = BlockingRun(thread, plan, storing.keeping(origin, config_file, warnings.warn))
        try:
            opened.wait_until_open()
            yield opened
        finally:
            opened.close()

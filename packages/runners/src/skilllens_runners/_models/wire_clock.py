"""Times a request on the wire, leaving out the work of this process before and after."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import httpx2


class WireClock:
    """Runs from the first byte sent to the last one read, or throughout if the client tells it nothing."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._ended: float | None = None

    @property
    def seconds(self) -> float:
        return (self._ended or time.perf_counter()) - self._started

    async def trace(self, event: str, _: dict[str, Any]) -> None:
        if event.endswith("send_request_body.complete"):
            self._started, self._ended = time.perf_counter(), None
        elif event.endswith("response_closed.started"):
            self._ended = time.perf_counter()


_current: ContextVar[WireClock] = ContextVar("wire_clock")


@contextmanager
def timing() -> Iterator[WireClock]:
    """A clock for the request that this task makes through a client with `attach_clock`."""
    token = _current.set(WireClock())
    try:
        yield _current.get()
    finally:
        _current.reset(token)


async def attach_clock(request: httpx2.Request) -> None:
    """A client's request hook."""
    if clock := _current.get(None):
        request.extensions["trace"] = clock.trace

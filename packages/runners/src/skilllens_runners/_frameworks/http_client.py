"""The HTTP client that all trials of an endpoint share."""

from collections import Counter
from typing import Any

import httpx2
import trio

from .wire_clock import attach_clock

_REQUESTS_A_POOL = 8


class SharedClient(httpx2.AsyncClient):
    """Sends through many small pools, since a pool walks all its connections twice for each request.

    It has no limits of its own: the trial's timeout and the run's concurrency bound it.
    """

    def __init__(self) -> None:
        self._tls = httpx2.create_ssl_context()
        super().__init__(verify=self._tls, timeout=httpx2.Timeout(None, connect=30))
        self._turnstile = trio.Lock()
        self._in_flight = Counter[httpx2.AsyncClient]()

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        pool = self._pool_with_room()
        self._in_flight[pool] += 1
        try:
            # Read whole, so that the wait below is not taken for the provider's latency.
            response = await pool.send(request, **{**options, "stream": False})
        finally:
            self._in_flight[pool] -= 1
        if trio.lowlevel.in_trio_task():
            # Requests leave one a scheduler round. Were all waiting replies parsed in that round, trials would
            # move in waves, and the process would be now idle and now behind.
            async with self._turnstile:
                await trio.lowlevel.checkpoint()
        return response

    async def aclose(self) -> None:
        for pool in self._in_flight:
            await pool.aclose()
        await super().aclose()

    def _pool_with_room(self) -> httpx2.AsyncClient:
        for pool, requests in self._in_flight.items():
            if requests < _REQUESTS_A_POOL:
                return pool
        # A client, and not a bare transport, because only a client reads the proxy variables.
        return httpx2.AsyncClient(
            verify=self._tls,
            cookies=self.cookies.jar,
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            event_hooks={"request": [attach_clock]},
        )

"""The HTTP client that all trials of an endpoint share."""

from collections import Counter
from contextlib import aclosing
from typing import Any

import httpx2
import msgspec
import trio

from skilllens_schema import UserError

from . import failures
from .endpoint import RequestFailed
from .network_settings import tls_context, why_proxy_fails
from .receipt import Receipt, current_receipt
from .wire_clock import attach_clock

_REQUESTS_A_POOL = 8
# A streamed reply of 128,000 tokens, one to an event, takes about 20 MB.
_MAX_REPLY_BYTES = 50_000_000
_MAX_ERROR_BYTES = 1_000_000
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.UnsupportedProtocol)


class SharedClient(httpx2.AsyncClient):
    """Sends through many small pools, since a pool walks all its connections twice for each request.

    It limits only the size of an answer: the trial's timeout and the run's concurrency bound the rest.
    Raises `UserError` if a proxy or certificate variable cannot be used.
    """

    def __init__(self) -> None:
        self._tls = tls_context()
        try:
            super().__init__(verify=self._tls, timeout=httpx2.Timeout(None, connect=30))
        except (ImportError, ValueError, httpx2.InvalidURL) as error:
            raise UserError(why_proxy_fails(self._tls)) from error
        self._turnstile = trio.Lock()
        self._in_flight = Counter[httpx2.AsyncClient]()

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        pool, receipt = self._pool_with_room(), current_receipt()
        self._in_flight[pool] += 1
        try:
            # Read whole, so that the wait below is not taken for the provider's latency.
            response = await _exchange(pool, request, options, receipt)
        except RequestFailed as failure:
            receipt.failure = failure
            raise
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


async def _exchange(
    pool: httpx2.AsyncClient, request: httpx2.Request, options: dict[str, Any], receipt: Receipt
) -> httpx2.Response:
    receipt.billable_bytes = int(request.headers.get("content-length", 0))
    try:
        streamed = await pool.send(request, **{**options, "stream": True})
    except _NEVER_SENT:
        receipt.billable_bytes = 0
        raise
    if not streamed.is_success:
        receipt.billable_bytes = 0
    receipt.body = await _read(streamed)
    if streamed.is_success and (error := _error_in_place_of_a_reply(receipt.body)):
        receipt.billable_bytes = 0
        retry_after = failures.seconds_to_wait(streamed.headers.get("retry-after", ""))
        raise failures.http_failure(streamed.status_code, {"error": error}, retry_after)
    # The body is decoded by now.
    headers = streamed.headers.copy()
    for name in ("content-encoding", "content-length", "transfer-encoding"):
        headers.pop(name, None)
    return httpx2.Response(
        streamed.status_code,
        headers=headers,
        content=receipt.body,
        request=request,
        extensions=streamed.extensions,
    )


async def _read(response: httpx2.Response) -> bytes:
    limit = _MAX_REPLY_BYTES if response.is_success else _MAX_ERROR_BYTES
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) > limit:
                # The error's traceback keeps this frame for as long as the error is kept.
                body.clear()
                raise failures.TooLarge(
                    f"the provider answered HTTP {response.status_code} with more than {limit // 10**6} MB, "
                    "the most that is read",
                    None if response.is_success else response.status_code,
                )
    return bytes(body)


class _Envelope(msgspec.Struct):
    """An error, and the keys that hold the model's turn on each wire."""

    error: Any = None
    choices: list[msgspec.Raw] | None = None
    output: list[msgspec.Raw] | None = None
    content: list[msgspec.Raw] | None = None
    candidates: list[msgspec.Raw] | None = None


def _error_in_place_of_a_reply(body: bytes) -> Any:
    try:
        found = msgspec.json.decode(body, type=_Envelope)
    except (ValueError, RecursionError):
        return None
    return None if found.choices or found.output or found.content or found.candidates else found.error

"""Passing a request on, and its reply back as that arrives."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import h11
import trio

from .._network import Key
from .http import HANG_UPS, Peer, splice
from .keys import Mask, with_secrets
from .upstream import Route

_NOT_PASSED_ON = (b"host", b"proxy-authorization", b"proxy-connection", b"expect")


async def _end_all_with(work: Callable[[], Awaitable[None]], scope: trio.CancelScope) -> None:
    with suppress(*HANG_UPS):
        await work()
    scope.cancel()


class Relay:
    """One connection to a server."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self.server = Peer(h11.CLIENT, route.stream)

    async def exchange(self, client: Peer, request: h11.Request, host: bytes, keys: Sequence[Key]) -> None:
        """`host` is ours to name, since a server that has many may route a key by it."""
        # A compressed reply could not be searched for the key.
        dropped = (*_NOT_PASSED_ON, b"accept-encoding") if keys else _NOT_PASSED_ON
        kept = [(name, value) for name, value in request.headers.raw_items() if name.lower() not in dropped]
        headers = [(b"Host", host), *with_secrets(kept, keys), *self._route.headers]
        if keys:
            headers.append((b"Accept-Encoding", b"identity"))
        target = self._route.prefix + request.target
        await self.server.send(h11.Request(method=request.method, target=target, headers=headers))
        await self._send_body(client)
        # A client that has left must not keep its connection for as long as the server is silent.
        async with trio.open_nursery() as nursery:
            for work in (partial(self._send_reply, client, Mask(keys)), client.wait_until_gone):
                nursery.start_soon(_end_all_with, work, nursery.cancel_scope)
        if self.server.state.their_state is h11.SWITCHED_PROTOCOL:
            await splice(client.raw(), self.server.raw())

    async def _send_body(self, client: Peer) -> None:
        if client.state.they_are_waiting_for_100_continue:
            await client.send(h11.InformationalResponse(status_code=100, headers=[]))
        # A server may refuse a request, and hang up, before it has read it all.
        with suppress(trio.BrokenResourceError):
            while isinstance(event := await client.receive(), h11.Data):
                await self.server.send(event)
            await self.server.send(h11.EndOfMessage())

    async def _send_reply(self, client: Peer, mask: Mask) -> None:
        while isinstance(head := await self.server.receive(), h11.InformationalResponse | h11.Response):
            headers = [(name, mask.whole(value)) for name, value in head.headers.raw_items()]
            reason = mask.whole(head.reason)
            await client.send(type(head)(status_code=head.status_code, reason=reason, headers=headers))
            if self.server.state.their_state is h11.SWITCHED_PROTOCOL:
                return None
            if isinstance(head, h11.Response):
                return await self._send_content(client, mask)
        return None

    async def _send_content(self, client: Peer, mask: Mask) -> None:
        while isinstance(event := await self.server.receive(), h11.Data):
            if content := mask.feed(bytes(event.data)):
                await client.send(h11.Data(data=content))
        if mask.held:
            await client.send(h11.Data(data=mask.held))
        await client.send(h11.EndOfMessage())

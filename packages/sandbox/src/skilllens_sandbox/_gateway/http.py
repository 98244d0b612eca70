"""One side of an HTTP/1.1 connection, and joining two streams."""

import math
from contextlib import suppress
from http import HTTPStatus

import h11
import trio

# One side of a connection may hang up, or talk nonsense, at any moment.
HANG_UPS = (OSError, trio.BrokenResourceError, trio.ClosedResourceError, h11.ProtocolError)
_GLANCE_SECONDS = 0.001
_LINGER_SECONDS = 10


class Peer:
    """The other end of `stream`. `role` is ours."""

    def __init__(self, role: type[h11.CLIENT] | type[h11.SERVER], stream: trio.abc.Stream) -> None:
        self.stream = stream
        self.state = h11.Connection(role)

    async def send(self, event: h11.Event) -> None:
        if data := self.state.send(event):
            await self.stream.send_all(data)

    async def receive(self) -> object:
        while (event := self.state.next_event()) is h11.NEED_DATA:
            self.state.receive_data(bytes(await self.stream.receive_some()))
        return event

    async def refuse(self, status: HTTPStatus, reason: str) -> None:
        body = f"{reason}\n".encode()
        headers = [
            ("Content-Type", "text/plain"),
            ("Content-Length", str(len(body))),
            ("Connection", "close"),
        ]
        await self.send(h11.Response(status_code=status, reason=status.phrase, headers=headers))
        await self.send(h11.Data(data=body))
        await self.send(h11.EndOfMessage())
        # To close with its request unread would reset the connection, and lose this answer.
        while self.state.their_state is h11.SEND_BODY:
            await self.receive()

    def begin_next(self) -> bool:
        """False if the connection cannot carry another request."""
        is_reusable = self.state.our_state is h11.DONE and self.state.their_state is h11.DONE
        if is_reusable:
            self.state.start_next_cycle()
        return is_reusable

    async def has_hung_up(self) -> bool:
        """Between two requests, a server has nothing to say but that."""
        with trio.move_on_after(_GLANCE_SECONDS) as glance, suppress(*HANG_UPS):
            await self.stream.receive_some()
        return not glance.cancelled_caught

    async def wait_until_gone(self) -> None:
        """While it waits for a reply, a client has nothing to say but that. Anything else is kept for later."""
        with suppress(*HANG_UPS):
            if early := await self.stream.receive_some():
                self.state.receive_data(bytes(early))
                await trio.sleep_forever()

    def raw(self) -> trio.abc.Stream:
        """The stream once it has left HTTP, with what was already read of it."""
        return _Rewound(self.state.trailing_data[0], self.stream)


class _Rewound(trio.abc.HalfCloseableStream):
    def __init__(self, start: bytes, stream: trio.abc.Stream) -> None:
        self._start, self._stream = start, stream

    async def receive_some(self, max_bytes: int | None = None) -> bytes | bytearray:
        if not self._start:
            return await self._stream.receive_some(max_bytes)
        size = max_bytes or len(self._start)
        first, self._start = self._start[:size], self._start[size:]
        return first

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await self._stream.send_all(data)

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def send_eof(self) -> None:
        await _end(self._stream)

    async def aclose(self) -> None:
        await self._stream.aclose()


async def splice(one: trio.abc.Stream, other: trio.abc.Stream) -> None:
    """Copy both ways until both have ended, either breaks, or one has ended and the other is silent."""

    async def copy(source: trio.abc.Stream, sink: trio.abc.Stream) -> None:
        try:
            async for chunk in source:
                await sink.send_all(chunk)
                if nursery.cancel_scope.deadline < math.inf:
                    nursery.cancel_scope.relative_deadline = _LINGER_SECONDS
            nursery.cancel_scope.relative_deadline = _LINGER_SECONDS
            await _end(sink)
        except HANG_UPS:
            nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(copy, one, other)
        nursery.start_soon(copy, other, one)


async def _end(stream: trio.abc.Stream) -> None:
    """TLS cannot end in one direction alone."""
    await (stream.send_eof() if isinstance(stream, trio.abc.HalfCloseableStream) else stream.aclose())

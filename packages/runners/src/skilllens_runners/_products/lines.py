"""A process's streams, read as they arrive and within limits."""

from collections import deque
from collections.abc import AsyncIterator

import trio

from .._conversation import Conversation
from .._protocol import RunnerFault
from .._scrub import scrub

_KEPT_STDERR_BYTES = 20_000
_QUOTED_CHARS = 600


class _Lines:
    # Not a generator, which trio would have to finalise when its reader is cancelled.
    def __init__(self, stream: trio.abc.ReceiveStream, max_bytes: int) -> None:
        self._stream, self._max_bytes, self._read = stream, max_bytes, 0
        self._ready: deque[bytes] = deque()
        self._partial = bytearray()

    def __aiter__(self) -> "_Lines":
        return self

    async def __anext__(self) -> str:
        while not self._ready:
            chunk = await self._stream.receive_some()
            if not chunk and not self._partial:
                raise StopAsyncIteration
            self._read += len(chunk)
            if self._read > self._max_bytes:
                raise RunnerFault(f"the trace was cut at max_output_bytes ({self._max_bytes:,})")
            *ends, rest = (chunk or b"\n").split(b"\n")
            for end in ends:
                self._ready.append(bytes(self._partial + end))
                self._partial.clear()
            self._partial += rest
        return self._ready.popleft().decode(errors="replace")


def lines(stream: trio.abc.ReceiveStream, max_bytes: int) -> AsyncIterator[str]:
    """Each line without its ending. Raises `RunnerFault` past `max_bytes` in all."""
    return _Lines(stream, max_bytes)


class Stderr:
    """The end of what a process complained of."""

    def __init__(self, conversation: Conversation | None = None) -> None:
        self._tail, self._conversation = b"", conversation

    async def drain(self, stream: trio.abc.ReceiveStream) -> None:
        async for chunk in stream:
            self._tail = (self._tail + chunk)[-_KEPT_STDERR_BYTES:]
            if self._conversation:
                self._conversation.stderr = self.text

    @property
    def text(self) -> str:
        return scrub(self._tail.decode(errors="replace"))

    def quote(self) -> str:
        """Its start, where a usage error is, and its end, where a crash is."""
        text, half = " ".join(self.text.split()), _QUOTED_CHARS // 2
        return text if len(text) <= _QUOTED_CHARS else f"{text[:half]} … {text[-half:]}"

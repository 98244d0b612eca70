"""Finding the pace that a provider admits.

It limits the rate, and so the requests in flight. A limit on their number alone would have to be far below
the rate's worth for quick replies, and would learn only once for each slow one.
"""

import math
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import islice

import trio
from msgspec import Struct

from .endpoint import Reply, RequestFailed

# Providers count by the minute, and may refuse everything for the rest of one.
_PATIENCE_SECONDS = 65
# Fewer refusals are noise, or about one request, and a lower pace would not end them.
_TELLING_REFUSALS, _OF_THE_LAST = 4, 20
_MEMORY = 10_000
_MARGIN = 0.92
_SECONDS_TO_PROBE = 1.5


class Attempt(Struct, gc=False):
    sent_at: float
    successes_before: int
    refused: bool = False


class Throttle:
    """No limit until 429s come. Then just under what was admitted, and ever faster until more do, as in TCP CUBIC."""

    def __init__(self) -> None:
        self.successes = 0
        self._admitted_per_second = math.inf
        self._slowed_at = -math.inf
        self._next_at = -math.inf
        self._attempts = deque[Attempt](maxlen=_MEMORY)
        self._on_the_wire = 0
        self._succeeded_at = -math.inf
        self._settled = trio.Event()
        self._turnstile = trio.Lock()

    async def turn(self) -> Attempt:
        async with self._turnstile:
            # Building a request takes CPU. Even unthrottled, one a scheduler round keeps the time that a
            # reply sits unread in its socket, and so counts as latency, short.
            await (
                trio.sleep_until(self._next_at)
                if self._next_at > trio.current_time()
                else trio.lowlevel.checkpoint()
            )
            now = trio.current_time()
            probing = (1 - _MARGIN) * ((now - self._slowed_at) / _SECONDS_TO_PROBE) ** 3
            self._next_at = now + 1 / (self._admitted_per_second * (_MARGIN + probing))
        self._attempts.append(Attempt(now, self.successes))
        return self._attempts[-1]

    async def send(self, attempt: Attempt, request: Callable[[], Awaitable[Reply]]) -> Reply:
        self._on_the_wire += 1
        try:
            reply = await request()
            self.successes += 1
            self._succeeded_at = trio.current_time()
            return reply
        except RequestFailed as failure:
            attempt.refused = failure.status == 429
            raise
        finally:
            self._on_the_wire -= 1
            self._settled.set()
            self._settled = trio.Event()

    def slow_down(self, refused: Attempt) -> None:
        # Requests sent before the last cut met the old pace; one burst is one signal.
        if refused.sent_at <= self._slowed_at:
            return
        up_to_it = (each for each in reversed(self._attempts) if each.sent_at <= refused.sent_at)
        latest = islice(up_to_it, _OF_THE_LAST)
        if sum(each.refused and each.sent_at > self._slowed_at for each in latest) >= _TELLING_REFUSALS:
            second = (each for each in self._attempts if 0 <= refused.sent_at - each.sent_at < 1)
            self._admitted_per_second = max(1, sum(not each.refused for each in second))
            self._slowed_at = trio.current_time()

    async def others_succeed(self, refused: Attempt) -> bool:
        """Whether other requests got through lately, waiting for those whose fate is still open."""
        if trio.current_time() - self._succeeded_at < _PATIENCE_SECONDS:
            return True
        while self._on_the_wire and self.successes == refused.successes_before:
            await self._settled.wait()
        return self.successes > refused.successes_before

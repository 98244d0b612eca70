"""Work in order, several items at a time."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import trio

from .pace import Pace

Item = TypeVar("Item")

# Work that never waits would keep Ctrl-C from being heard, and to yield after each item is slow.
_ITEMS_BETWEEN_YIELDS = 50


class Lanes:
    """`room` says how many items may be in flight now. With a `pace`, that is a bound too."""

    def __init__(self, room: Callable[[], int], pace: Pace | None, is_stopped: Callable[[], object]) -> None:
        self._room, self._pace, self._is_stopped = room, pace, is_stopped
        self.in_flight = self.started = 0
        self._an_item_ended = trio.Event()

    async def each(
        self, items: Iterable[Item], work: Callable[[Item], Awaitable[None]], is_alone: Callable[[Item], bool]
    ) -> None:
        async with trio.open_nursery() as nursery:
            for count, item in enumerate(items):
                if count % _ITEMS_BETWEEN_YIELDS == 0:
                    await trio.lowlevel.checkpoint()
                while self.in_flight >= (width := 1 if is_alone(item) else self._width()):
                    self._an_item_ended = trio.Event()
                    await self._an_item_ended.wait()
                if self._is_stopped():
                    return
                self.in_flight, self.started = self.in_flight + 1, self.started + 1
                if width == 1:
                    await self._carry(work, item)
                else:
                    nursery.start_soon(self._carry, work, item)
                    # It starts before the next, which keeps them in order.
                    await trio.lowlevel.checkpoint()

    def _width(self) -> int:
        return min(self._room(), self._pace.width) if self._pace else self._room()

    async def _carry(self, work: Callable[[Item], Awaitable[None]], item: Item) -> None:
        ticket, began = self._pace.ticket(self.in_flight) if self._pace else 0, trio.current_time()
        try:
            await work(item)
        finally:
            self.in_flight -= 1
            self._an_item_ended.set()
        if self._pace:
            self._pace.ended(ticket, trio.current_time() - began)

"""The workers that answer, and their free threads. Dask would queue a trial, or send it to a worker that hangs."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import trio

# A worker reports to its scheduler twice a second, or every few seconds in a cluster of hundreds.
_SILENT_SECONDS = 15


class Member:
    """A worker, from when it is heard until it leaves or falls silent."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.threads = self.busy = 0
        self.digests: set[str] = set()
        """Of the files that it was sent."""
        self.delivery = trio.Lock()
        self._is_gone = False
        self._scopes: set[trio.CancelScope] = set()

    @contextmanager
    def while_present(self) -> Iterator[None]:
        """The block is cancelled if the worker is given up."""
        with trio.CancelScope() as scope:
            if self._is_gone:
                scope.cancel()
            self._scopes.add(scope)
            try:
                yield
            finally:
                self._scopes.remove(scope)

    def give_up(self) -> None:
        self._is_gone = True
        for scope in self._scopes:
            scope.cancel()


class Roster:
    def __init__(self) -> None:
        self.members: dict[str, Member] = {}
        self.lost = ""
        """Why the cluster is of no more use, once that is so."""
        self._heard: dict[str, tuple[float, float]] = {}
        """Each worker's last heartbeat by the scheduler's clock, and when we learnt of it by ours."""
        self._changed = trio.Event()

    @property
    def silent(self) -> set[str]:
        """The addresses of the workers that hang."""
        return self._heard.keys() - self.members.keys()

    def update(self, workers: Mapping[str, Mapping[str, Any]]) -> None:
        """Take in what the scheduler says of its workers."""
        now = trio.current_time()
        self._heard = {address: heard for address, heard in self._heard.items() if address in workers}
        for address, info in workers.items():
            if address not in self._heard or self._heard[address][0] != info["last_seen"]:
                self._heard[address] = info["last_seen"], now
        answering = [address for address, (_, at) in self._heard.items() if now - at < _SILENT_SECONDS]
        for address in self.members.keys() - answering:
            self.members.pop(address).give_up()
        for address in answering:
            member, info = self.members.setdefault(address, Member(address)), workers[address]
            # One that has paused for lack of memory would queue what it is sent.
            member.threads = info["nthreads"] if info["status"] == "running" else 0
        self._wake()

    def give_up(self, reason: str) -> None:
        self.lost = reason
        while self.members:
            self.members.popitem()[1].give_up()
        self._wake()

    @asynccontextmanager
    async def thread(self) -> AsyncIterator[Member]:
        """Hold a thread of the worker that has the most free ones."""
        while not (free := [each for each in self.members.values() if each.busy < each.threads]):
            if self.lost:
                raise ConnectionError(self.lost)
            await self._changed.wait()
        member = max(free, key=lambda each: each.threads - each.busy)
        member.busy += 1
        try:
            yield member
        finally:
            member.busy -= 1
            self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = trio.Event()

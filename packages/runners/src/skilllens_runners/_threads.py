"""Slow work of our own, off the event loop, where it would count as time of every trial in flight."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager
from typing import TypeVar, TypeVarTuple

import trio

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# More would only take the interpreter's lock from the event loop more often.
_THREADS = 2
_limiter = trio.lowlevel.RunVar[trio.CapacityLimiter | None]("threads", default=None)


async def in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Call `function`. Once it has begun it runs to its end, even if the caller is cancelled."""
    if (limiter := _limiter.get()) is None:
        limiter = trio.CapacityLimiter(_THREADS)
        _limiter.set(limiter)
    return await trio.to_thread.run_sync(function, *arguments, limiter=limiter)


@asynccontextmanager
async def entered_in_thread(manager: AbstractContextManager[T]) -> AsyncIterator[T]:
    """`with manager`, for one that is slow to enter or leave. It is left even after a cancellation."""
    cleanup = ExitStack()
    try:
        yield await in_thread(cleanup.enter_context, manager)
    finally:
        with trio.CancelScope(shield=True):
            await in_thread(cleanup.close)

"""Runs asyncio-only libraries from trio, on one loop in a thread."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import trio

T = TypeVar("T")
_CANCEL_GRACE_SECONDS = 1


async def in_asyncio(function: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Await `function()` on the shared asyncio loop. Cancelling the caller cancels it."""
    loop, token, done = _loop(), trio.lowlevel.current_trio_token(), trio.Event()
    tasks: list[asyncio.Task[T]] = []

    def wake(_: object) -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(done.set)

    def start() -> None:
        tasks.append(loop.create_task(function()))
        tasks[0].add_done_callback(wake)

    loop.call_soon_threadsafe(start)
    try:
        await done.wait()
    except BaseException:
        loop.call_soon_threadsafe(lambda: tasks[0].cancel())
        with trio.move_on_after(_CANCEL_GRACE_SECONDS, shield=True):
            await done.wait()
        raise
    return tasks[0].result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="skilllens-asyncio", daemon=True).start()
    return loop

"""A trial's time limit, which does not run while the trial waits behind others."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import trio

_scope: ContextVar[trio.CancelScope] = ContextVar("deadline")


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    with trio.move_on_after(seconds) as scope:
        token = _scope.set(scope)
        try:
            yield
        finally:
            _scope.reset(token)


@contextmanager
def queuing() -> Iterator[None]:
    """Stop this trial's clock. Under a low rate limit all trials would otherwise run out of time half done."""
    scope = _scope.get(None) or trio.CancelScope()
    left, scope.deadline = scope.deadline - trio.current_time(), math.inf
    try:
        yield
    finally:
        scope.deadline = trio.current_time() + left

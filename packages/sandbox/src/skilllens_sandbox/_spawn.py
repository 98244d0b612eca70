"""A process tree that lives no longer than a block."""

import json
import os
import signal
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from ._isolation import Isolation, isolation_for
from ._launch import Wiring, launch
from ._network import Traffic
from ._policy import Policy
from ._process import Process


@dataclass(frozen=True)
class Running:
    """A started command, with piped stdin, stdout and stderr."""

    process: Process
    isolation: Isolation
    traffic: Traffic
    """It grows while the command runs."""


@asynccontextmanager
async def spawn(argv: Sequence[str], policy: Policy, *, cwd: Path) -> AsyncIterator[Running]:
    """Start a command, and kill its whole tree on leaving. Limiting time and output is left to the caller."""
    async with supervise(argv, policy, cwd) as (running, _):
        yield running


@asynccontextmanager
async def supervise(argv: Sequence[str], policy: Policy, cwd: Path) -> AsyncIterator[tuple[Running, int]]:
    """`spawn`, with the descriptor for `reported` and `kill_tree`."""
    await trio.lowlevel.checkpoint()
    isolation, traffic = isolation_for(policy), Traffic()
    with ExitStack() as stack:
        wiring, serving = _connect(policy, isolation, traffic, stack)
        status = stack.enter_context(tempfile.TemporaryFile())
        process = Process(stack.enter_context(launch(argv, policy, cwd, isolation, status.fileno(), wiring)))
        try:
            async with serving():
                yield Running(process, isolation, traffic), status.fileno()
        finally:
            with trio.CancelScope(shield=True):
                await kill_tree(process, status.fileno())
                for stream in (process.stdin, process.stdout, process.stderr):
                    await stream.aclose()


def _connect(
    policy: Policy, isolation: Isolation, traffic: Traffic, stack: ExitStack
) -> tuple[Wiring, Callable[[], AbstractAsyncContextManager[None]]]:
    if isinstance(policy.network, bool):
        return Wiring(shares_network=policy.network), nullcontext
    # Its libraries take a tenth of a second to load.
    from ._gateway.gateway import Gateway

    gateway = stack.enter_context(
        Gateway(policy.network, traffic, has_namespaces=isolation.backend == "bwrap")
    )
    return gateway.wiring, gateway.serving


def reported(status_fd: int, key: str) -> int | None:
    """A number from bwrap's status lines, if it has got that far."""
    for line in os.pread(status_fd, 4096, 0).splitlines():
        with suppress(ValueError, KeyError):
            return int(json.loads(line)[key])
    return None


async def kill_tree(process: Process, status_fd: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
    # A pid namespace's first process ends only after all the others.
    if (first := reported(status_fd, "child-pid")) and hasattr(os, "pidfd_open"):
        with suppress(OSError), os.fdopen(os.pidfd_open(first), "rb") as ended, trio.move_on_after(1):
            await trio.lowlevel.wait_readable(ended)

"""A process tree that lives no longer than a block."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from ._isolation import Isolation, isolation_for
from ._launch import launch
from ._policy import Policy


@dataclass(frozen=True)
class Running:
    """A started command, with piped stdin, stdout and stderr."""

    process: trio.Process
    isolation: Isolation


@asynccontextmanager
async def spawn(argv: Sequence[str], policy: Policy, *, cwd: Path) -> AsyncIterator[Running]:
    """Start a command, and kill its whole tree on leaving. Limiting time and output is left to the caller."""
    async with supervise(argv, policy, cwd) as (running, _):
        yield running


@asynccontextmanager
async def supervise(argv: Sequence[str], policy: Policy, cwd: Path) -> AsyncIterator[tuple[Running, int]]:
    """`spawn`, with the descriptor for `reported` and `kill_tree`."""
    await trio.lowlevel.checkpoint()
    isolation = isolation_for(policy)
    with tempfile.TemporaryFile() as status, launch(argv, policy, cwd, isolation, status.fileno()) as popen:
        process = _adopt(popen)
        try:
            yield Running(process, isolation), status.fileno()
        finally:
            with trio.CancelScope(shield=True):
                await kill_tree(process, status.fileno())
                for stream in filter(None, (process.stdin, process.stdout, process.stderr)):
                    await stream.aclose()


def reported(status_fd: int, key: str) -> int | None:
    """A number from bwrap's status lines, if it has got that far."""
    for line in os.pread(status_fd, 4096, 0).splitlines():
        with suppress(ValueError, KeyError):
            return int(json.loads(line)[key])
    return None


async def kill_tree(process: trio.Process, status_fd: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
    # A pid namespace's first process ends only after all the others.
    if (first := reported(status_fd, "child-pid")) and hasattr(os, "pidfd_open"):
        with suppress(OSError), os.fdopen(os.pidfd_open(first), "rb") as ended, trio.move_on_after(1):
            await trio.lowlevel.wait_readable(ended)


def _adopt(popen: subprocess.Popen[bytes]) -> trio.Process:
    # trio's open_process forks in a worker thread that ends after ten idle seconds, and Linux takes the end
    # of that thread for the parent's death: --die-with-parent would kill a healthy command.
    pipes = filter(None, (popen.stdin, popen.stdout, popen.stderr))
    stdin, stdout, stderr = (trio.lowlevel.FdStream(os.dup(pipe.fileno())) for pipe in pipes)
    for pipe in filter(None, (popen.stdin, popen.stdout, popen.stderr)):
        pipe.close()
    return trio.Process._create(popen, stdin, stdout, stderr)

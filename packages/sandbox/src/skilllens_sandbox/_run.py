"""Running a command to its end, within limits on time and output."""

import functools
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from ._isolation import Isolation
from ._network import Traffic
from ._policy import Policy
from ._spawn import kill_tree, reported, supervise

# How long to keep reading pipes that a process outside the killed group still holds.
_DRAIN_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True)
class Completed:
    """How a command ended. After a signal, `exit_code` is minus its number, or 128 plus it inside bwrap."""

    exit_code: int
    stdout: bytes
    stderr: bytes
    stdout_dropped: int
    stderr_dropped: int
    timed_out: bool
    seconds: float
    isolation: Isolation
    traffic: Traffic


async def run(argv: Sequence[str], policy: Policy, *, cwd: Path, stdin: bytes = b"") -> Completed:
    """Raises `OSError` if the command cannot start, and `Unavailable` if no sandbox works."""
    stdout, stderr = _Capture(policy.max_output_bytes), _Capture(policy.max_output_bytes)
    async with supervise(argv, policy, cwd) as (running, status_fd):
        process, started = running.process, time.monotonic()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_feed, process.stdin, stdin)
            nursery.start_soon(stdout.drain, process.stdout)
            nursery.start_soon(stderr.drain, process.stderr)
            with trio.move_on_after(policy.timeout_seconds):
                await process.wait()
            timed_out, seconds = process.returncode is None, time.monotonic() - started
            await kill_tree(process, status_fd)
            nursery.cancel_scope.relative_deadline = _DRAIN_SECONDS
        exit_code = await process.wait()
        # bwrap reports an exit code only for a command that it managed to start.
        if (
            running.isolation.backend == "bwrap"
            and exit_code > 0
            and reported(status_fd, "exit-code") is None
        ):
            raise OSError(f"cannot start {argv[0]}: {stderr.kept.decode(errors='replace').strip()}")
    return Completed(
        exit_code=exit_code,
        stdout=bytes(stdout.kept),
        stderr=bytes(stderr.kept),
        stdout_dropped=stdout.dropped,
        stderr_dropped=stderr.dropped,
        timed_out=timed_out,
        seconds=seconds,
        isolation=running.isolation,
        traffic=running.traffic,
    )


def run_blocking(argv: Sequence[str], policy: Policy, *, cwd: Path, stdin: bytes = b"") -> Completed:
    """`run`, for code that is not async."""
    try:
        return trio.run(functools.partial(run, argv, policy, cwd=cwd, stdin=stdin))
    except* KeyboardInterrupt:
        raise KeyboardInterrupt from None


class _Capture:
    """Keeps the start of a stream and counts the rest, so that the writer never blocks."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.kept = bytearray()
        self.dropped = 0

    async def drain(self, stream: trio.abc.ReceiveStream) -> None:
        async for chunk in stream:
            room = self.limit - len(self.kept)
            self.kept += chunk[:room]
            self.dropped += max(0, len(chunk) - room)


async def _feed(stream: trio.abc.SendStream, content: bytes) -> None:
    async with stream:
        with suppress(trio.BrokenResourceError):
            await stream.send_all(content)

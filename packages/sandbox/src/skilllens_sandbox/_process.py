"""A started process, for trio."""

import os
import subprocess
from typing import IO

import trio


class Process:
    """As `trio.Process`, with all three streams piped.

    trio forks in a worker thread that ends after ten idle seconds, and Linux takes the end of that thread for the
    parent's death: bwrap's --die-with-parent would kill a healthy command. So we fork ourselves.
    """

    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        self.args, self.pid, self._popen = popen.args, popen.pid, popen
        self.stdin, self.stdout, self.stderr = map(_stream, (popen.stdin, popen.stdout, popen.stderr))

    @property
    def returncode(self) -> int | None:
        """`None` while it runs."""
        return self._popen.poll()

    async def wait(self) -> int:
        """Its exit code, once it has ended."""
        await trio.lowlevel.checkpoint()
        while (code := self.returncode) is None:
            try:
                with os.fdopen(os.pidfd_open(self.pid), "rb") as ended:
                    await trio.lowlevel.wait_readable(ended)
            except (AttributeError, OSError):
                await trio.sleep(0.01)  # Only Linux from 5.3 on can say when a process ends.
        return code


def _stream(pipe: IO[bytes] | None) -> trio.lowlevel.FdStream:
    assert pipe
    with pipe:
        return trio.lowlevel.FdStream(os.dup(pipe.fileno()))

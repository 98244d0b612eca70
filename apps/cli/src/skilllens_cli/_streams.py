"""Standard streams that never raise: whatever became of them, the reports and the exit code still matter."""

import errno
import io
import os
import select
import sys
from typing import Any, TextIO

# The reader has left, as `head` does; the stream is not open for writing; the terminal is gone.
_NOBODY_READS = (errno.EPIPE, errno.EBADF, errno.EIO)


class Outlet(io.FileIO):
    """A descriptor that drops all output from its first failed write on."""

    failure: OSError | None = None
    """Why output was lost that someone was waiting for, as on a full disk."""
    _is_broken = False

    def write(self, data: Any, /) -> int:
        while not self._is_broken:
            try:
                if (written := super().write(data)) is not None:
                    return written
                # The pipe is full, and whoever shares it has made it non-blocking.
                select.select([], [self], [])
            except OSError as error:
                self._is_broken = True
                self.failure = None if error.errno in _NOBODY_READS else error
        return len(data)


def protect_streams() -> Outlet:
    """Replace standard output and error, and give what lies under the first."""
    # Each `open` takes the lowest free number. Left closed, that would go to one of our files.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    output, errors = Outlet(1, "w", closefd=False), Outlet(2, "w", closefd=False)
    sys.stdout, sys.stderr = _as_text(output, sys.stdout), _as_text(errors, sys.stderr)
    return output


def _as_text(outlet: Outlet, original: TextIO | None) -> TextIO:
    # A console of Windows takes no bytes.
    if original and os.name == "nt" and original.isatty():
        return original
    encoding = original.encoding if original else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "backslashreplace", line_buffering=True)

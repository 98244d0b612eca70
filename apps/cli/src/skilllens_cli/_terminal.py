"""Writing to standard output and error."""

import os
import sys
from typing import TextIO

from skilllens_reporting import plain_text


def show(text: str) -> None:
    """Write a result, which the caller has made safe, to standard output."""
    _write(sys.stdout, text if text.endswith("\n") else text + "\n")


def tell(message: str) -> None:
    """Write a message, which may quote anyone, to standard error."""
    _write(sys.stderr, plain_text(message) + "\n")


def is_live(stream: TextIO) -> bool:
    """Whether a person is watching `stream` on a terminal that can redraw."""
    return stream.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")


def wants_color() -> bool:
    """Whether results on standard output should be coloured."""
    return is_live(sys.stdout) and not os.environ.get("NO_COLOR")


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except BrokenPipeError:
        # A reader such as `head` has left. The reports and the exit code still matter.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

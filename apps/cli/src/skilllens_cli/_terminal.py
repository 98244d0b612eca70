"""Writing to standard output and error."""

import os
import sys
from typing import TextIO

from skilllens_reporting import plain_text


def show(text: str) -> None:
    """Write a result, which the caller has made safe, to standard output."""
    sys.stdout.write(text if text.endswith("\n") else text + "\n")


def tell(message: str) -> None:
    """Write a message, which may quote anyone, to standard error."""
    sys.stderr.write(plain_text(message) + "\n")


def is_live(stream: TextIO) -> bool:
    """Whether a person is watching `stream` on a terminal that can redraw."""
    return stream.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")


def wants_color() -> bool:
    """Whether results on standard output should be coloured."""
    return is_live(sys.stdout) and not os.environ.get("NO_COLOR")

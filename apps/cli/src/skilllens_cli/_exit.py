"""Exit codes, apart from the gate's own."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    USAGE = 2
    INTERRUPTED = 130

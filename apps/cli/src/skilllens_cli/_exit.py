"""Exit codes, apart from the gate's own."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    INFRASTRUCTURE = 3
    INTERRUPTED = 130
    TERMINATED = 143


class Failed(Exception):
    """The command was used rightly, and could not do its work."""

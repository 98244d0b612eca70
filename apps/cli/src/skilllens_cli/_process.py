"""How the process ends when something other than a verdict ends it: a signal, lost output or a crash.

It is in force before any library is imported, so it imports none.
"""

import os
import signal
import sys
from collections.abc import Callable
from types import FrameType

from ._exit import Exit
from ._streams import protect_streams

# EX_SOFTWARE of sysexits.h. Python's own code for a crash is 1, which would read as a failed gate.
_CRASHED = 70


def guarded(work: Callable[[], int]) -> int:
    """The exit code of `work`, or the one that says why it gave none."""
    signal.signal(signal.SIGTERM, _leave_at_once)
    # A shell has its background jobs ignore Ctrl-C.
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _leave_at_once)
    output = protect_streams()
    try:
        code = work()
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BaseException as error:
        _report_crash(error)
        return _CRASHED
    sys.stdout.flush()
    if output.failure:
        print(f"error: standard output cannot be written: {output.failure.strerror}", file=sys.stderr)
        return Exit.USAGE
    return code


class Stopping:
    """Makes Ctrl-C and SIGTERM raise `KeyboardInterrupt`, so that a command leaves nothing behind."""

    def __init__(self) -> None:
        self.exit_code = Exit.INTERRUPTED

    def listen(self) -> None:
        signal.signal(signal.SIGTERM, self._terminate)
        if signal.getsignal(signal.SIGINT) is _leave_at_once:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _terminate(self, number: int, frame: FrameType | None) -> None:
        self.exit_code = Exit.TERMINATED
        # trio's handler, once set, picks a safe moment.
        handler = signal.getsignal(signal.SIGINT)
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def _leave_at_once(number: int, frame: FrameType | None) -> None:
    """Start-up has nothing to undo, and an import may swallow an exception or turn it into another."""
    os._exit(128 + number)


def _report_crash(error: BaseException) -> None:
    if BaseExceptionGroup("", [error]).subgroup(MemoryError):
        print("error: skill-lens ran out of memory. This is no verdict on any skill.", file=sys.stderr)
        return
    sys.excepthook(type(error), error, error.__traceback__)
    print("error: skill-lens crashed. This is no verdict on any skill; please report it.", file=sys.stderr)

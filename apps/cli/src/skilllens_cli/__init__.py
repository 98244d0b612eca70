"""The `skill-lens` command."""

import sys

__all__ = ["main"]
__version__ = "0.1.0"


def main() -> int:
    """Run the command line of this process, and return its exit code."""
    from ._process import guarded

    return guarded(_answer)


def _answer() -> int:
    # Answered before the parser is imported, which would take most of the time.
    if sys.argv[1:] == ["--version"]:
        print(__version__)
        return 0
    from . import _collector

    _collector.hold_off()
    from ._app import dispatch

    code = dispatch(sys.argv[1:])
    _collector.settle()
    return code

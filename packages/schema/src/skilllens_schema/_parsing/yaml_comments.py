"""Where YAML takes for a comment what its author meant as text, as in `Closed ticket #41`."""

import re
from typing import Any

_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
# A comment that is meant as one has a space after its sign, and is more than a number.
_TEXT_AS_COMMENT = re.compile(r"[ \t]+(#(?:[^\s#].*| \d+[.!?]?\s*$))")
_MAY_HOLD_ONE = re.compile(r"[ \t]#(?:[^\s#]| \d)")


class Comments:
    """The comments of one YAML text."""

    def __init__(self, text: str) -> None:
        self.may_cut = "#" in text and bool(_MAY_HOLD_ONE.search(text))
        self._lines = _LINE_BREAK.split(text) if self.may_cut else []

    def cut_from(self, scalar: Any) -> str:
        """What seems to be the rest of an unquoted scalar, given as the parser's event."""
        end = scalar.end_mark
        line, below = [*self._lines[end.line : end.line + 2], "", ""][:2]
        found = _TEXT_AS_COMMENT.match(line, end.column)
        if not found and end.line > scalar.start_mark.line and _indent(below) == _indent(line):
            # Wrapped text, whose next line happens to start with the sign.
            found = _TEXT_AS_COMMENT.match(below)
        return found[1].rstrip() if found else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())

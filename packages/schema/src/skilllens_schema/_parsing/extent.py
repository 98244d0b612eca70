"""Where a diagnostic's subject ends, so that an editor can underline it."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from .._diagnostics import Diagnostic

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
# Unquoted text ends before a key's colon or equals sign, a comment, or the end of a list or mapping in brackets.
_SUBJECT = re.compile(rf"{_QUOTED}|[\[{{].*|.+?(?=:(?:\s|$)|\s*=|\s+#|[,\]}}]|\s*$)")


def with_ends(problems: Iterable[Diagnostic], text: str, path: str) -> list[Diagnostic]:
    """Those about the file at `path`, whose text this is, get the end of the key or value at which they start."""
    problems = list(problems)
    lines = text.split("\n") if problems else []
    return [_with_end(each, lines) if each.location.path == path else each for each in problems]


def _with_end(problem: Diagnostic, lines: list[str]) -> Diagnostic:
    start = problem.location
    line = lines[start.line - 1][: start.column + 1_000] if start.line <= len(lines) else ""
    subject = _SUBJECT.match(line, start.column - 1)
    return replace(problem, end=replace(start, column=subject.end() + 1) if subject else start)

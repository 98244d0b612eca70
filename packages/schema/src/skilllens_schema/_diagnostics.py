"""Problems in what a user wrote, and where they are."""

import re
from collections.abc import Iterable
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from ._spelling import closest

T = TypeVar("T")
_LISTED_CHOICES = 20
_PASTED = {
    "```": "remove the Markdown code fence",
    "\xa0": "replace the no-break spaces with ordinary ones",
    "\x1b": "remove the terminal's colour codes",
    r"(^|[:=\[{,])[ \t]*[\u201c\u201d]": "use straight quotes",
}


class Location(Struct, frozen=True, order=True):
    """A place in a file. Lines and columns count from 1."""

    path: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class Diagnostic(Struct, frozen=True):
    """One problem. `code` is stable and `suggestion` says how to fix it."""

    location: Location
    code: str
    message: str
    suggestion: str = ""
    severity: Literal["error", "warning"] = "error"
    end: Location | None = None
    """Just past the key or value that it is about, on the same line. The functions for editors fill it in."""

    def __str__(self) -> str:
        label = "warning: " if self.severity == "warning" else ""
        advice = f"; {self.suggestion}" if self.suggestion else ""
        return f"{self.location}: {label}{self.message}{advice}"


class UserError(Exception):
    """The user's files, flags or environment are wrong. The message says how to fix them."""


class InvalidInput(UserError):
    """Every problem found in the user's files, of which at least one is an error."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__("\n".join(map(str, self.diagnostics)))


class Parsed(Struct, Generic[T], frozen=True):
    """What a text says, or `None` if any of its diagnostics is an error."""

    value: T | None
    diagnostics: tuple[Diagnostic, ...] = ()


def parsed(value: T | None, diagnostics: Iterable[Diagnostic]) -> Parsed[T]:
    """Each diagnostic once, in the order of their places."""
    found = tuple(sorted(dict.fromkeys(diagnostics), key=lambda each: each.location))
    return Parsed(None if any(each.severity == "error" for each in found) else value, found)


def pasting_hint(text: str) -> str:
    """For text that does not parse: the fix for what a chat, a web page or a terminal has left in it."""
    return next((hint for sign, hint in _PASTED.items() if re.search(sign, text)), "")


def nearest(word: str, choices: Iterable[str]) -> str:
    """A suggestion for a word that is not among `choices`."""
    known = list(choices)
    if guess := closest(word, known):
        return f"did you mean {guess!r}?"
    more = ", ..." if len(known) > _LISTED_CHOICES else ""
    return f"use one of: {', '.join(known[:_LISTED_CHOICES])}{more}" if known else "remove it"


def first_error(error: BaseException) -> BaseException:
    """The error itself, out of the groups that nurseries put around it."""
    return first_error(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error

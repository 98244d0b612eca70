"""Problems in what a user wrote, and where they are."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct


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

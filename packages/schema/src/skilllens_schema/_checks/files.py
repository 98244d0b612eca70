"""Claims about which files the workspace holds at the end."""

from typing import Annotated

from msgspec import Meta

from .kind import MISSED, CheckKind, Evidence, WorkspaceGlob
from .words import listing


class FileProduced(CheckKind, frozen=True, kw_only=True):
    """The file exists. It must not be one that the workspace starts with."""

    takes_file = "must"
    file_must_be = "new"

    async def problem(self, evidence: Evidence) -> str | None:
        path = evidence.file()
        return None if evidence.paths().get(path, True) else f"{MISSED}: {path} is as `setup` left it"


class FileAbsent(CheckKind, frozen=True, kw_only=True):
    """No such file exists."""

    takes_file = "must"

    async def problem(self, evidence: Evidence) -> str | None:
        found = evidence.paths()
        return f"{MISSED}: the workspace has {listing(list(found))}" if found else None


class FileUnchanged(CheckKind, frozen=True, kw_only=True):
    """The file is as the workspace had it at the start. For a pattern, so is every file that it matches."""

    takes_file = "must"
    file_must_be = "seeded"

    async def problem(self, evidence: Evidence) -> str | None:
        written = [path for path, is_written in evidence.paths().items() if is_written]
        if gone := evidence.removed():
            return f"{MISSED}: the agent removed {listing(gone)}"
        return f"{MISSED}: the agent wrote {listing(written)}" if written else None


class FileExists(CheckKind, frozen=True, kw_only=True):
    """The agent made or changed some file that matches `value`."""

    takes_file = "never"

    value: Annotated[WorkspaceGlob, Meta(description="A path, which may hold wildcards.")]
    or_seeded: Annotated[bool, Meta(description="Whether a file that was there from the start counts.")] = (
        False
    )

    async def problem(self, evidence: Evidence) -> str | None:
        found = evidence.paths(self.value)
        return None if any(found.values()) or (found and self.or_seeded) else MISSED

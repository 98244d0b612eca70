"""Files, and a skill as the files that an install would copy."""

from typing import ClassVar, Literal

from msgspec import Struct


class File(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One entry of a folder's manifest. Folders themselves are not listed."""

    path: str
    """Relative, with forward slashes."""
    kind: Literal["file", "link", "other"] = "file"
    size: int = 0
    mode: int = 0o644
    digest: str = ""
    """SHA-256 of `content`, in hex."""
    content: bytes | None = None
    """`None` unless this is a regular file that could be read; `unread` then says why."""
    unread: str = ""
    target: str = ""
    """Where a link points."""
    untouched: bool = False
    """In a recording: the file is as it was seeded."""


class SkillSnapshot(Struct, frozen=True, kw_only=True):
    """A skill as an install would copy it."""

    name: str
    tool_name: str
    description: str
    body: str
    files: tuple[File, ...]
    """The bundle, `SKILL.md` included."""
    digest: str
    when_to_use: str = ""
    model_invocable: bool = True
    """False if the model is never offered the skill."""
    user_invocable: bool = True
    """False if `/name` does not load it."""
    paths: tuple[str, ...] = ()
    """Globs. If there are any, Claude Code offers the skill only once a matching file is worked on."""
    arguments: tuple[str, ...] | None = None
    """The names of its arguments; `None` unless the frontmatter says that it takes any."""

    # The digest covers them.
    not_in_fingerprint: ClassVar = ("when_to_use", "model_invocable", "user_invocable", "paths", "arguments")

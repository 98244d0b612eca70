"""Files, and a skill as the files that an install would copy."""

from typing import ClassVar, Literal

from msgspec import Struct

DOCUMENT_SUFFIXES = (".docx", ".xlsx", ".pptx", ".pdf")


class Document(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What reading a document gave."""

    text: str = ""
    damage: str = ""
    """Why it is not the document that its name promises. That is the agent's doing."""
    unread: str = ""
    """Why we could not read it, such as a limit. That says nothing of the skill."""


class Image(Struct, frozen=True):
    """A picture that a question shows."""

    media_type: str
    content: bytes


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
    """In a recording: the file is as it was before the agent started."""
    document: Document | None = None
    """In a recording, for an Office file or a PDF."""

    not_in_fingerprint: ClassVar = ("document",)

    @property
    def is_document(self) -> bool:
        return self.kind == "file" and self.path.lower().endswith(DOCUMENT_SUFFIXES)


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

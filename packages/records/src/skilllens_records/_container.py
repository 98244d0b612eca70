"""The container that a trial runs in."""

from typing import ClassVar

from msgspec import Struct

from skilllens_schema import ScriptCheck

from ._files import File


class ContainerSettings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An `image` by name, or a `context` to build one from."""

    engine: str = ""
    image: str = ""
    context: tuple[File, ...] = ()
    """It is not stored, and neither are the `checks`."""
    context_digest: str = ""
    skill_folders: dict[str, str] = {}
    """Where the build has a copy of one of the trial's skills, and that skill's name. The context lacks their files."""
    workdir: str | None = None
    """Where commands start, from the image's own folder. `None` is the workspace."""
    memory_mb: int = 4096
    cpus: float | None = None
    builds_online: bool = False
    build_timeout_seconds: float = 600.0
    checks: tuple[ScriptCheck, ...] = ()
    """They need the live container, and reach it only once the agent has ended."""

    not_in_fingerprint: ClassVar = ("engine", "context", "checks", "builds_online", "build_timeout_seconds")

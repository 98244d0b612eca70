"""The container of a case's trials."""

import hashlib
import posixpath
from collections.abc import Callable, Iterator, Sequence

from skilllens_records import ContainerSettings, File, SkillSnapshot
from skilllens_schema import Case, Config, Environment, SeedFile


def container_of(
    case: Case, skills: Sequence[SkillSnapshot], config: Config, read: Callable[[SeedFile], File]
) -> ContainerSettings:
    """The case's own, or else that of the run's `image`. `skills` are those of its candidate."""
    wanted = case.environment or Environment(image=config.image)
    files = tuple(map(read, wanted.context))
    copies = {folder: skill for skill in reversed(skills) for folder in _copies_of(skill, files)}
    # Each arm puts its own version of these back, and an edit of them is no change of the task.
    theirs = {
        (posixpath.join(folder, file.path), file.digest)
        for folder, skill in copies.items()
        for file in skill.files
    }
    context = tuple(
        file for file in files if file.path == "Dockerfile" or (file.path, file.digest) not in theirs
    )
    listing = [(file.path, file.digest, file.mode) for file in context]
    return ContainerSettings(
        engine="" if config.container_engine == "auto" else config.container_engine,
        image=wanted.image,
        context=context,
        context_digest=hashlib.sha256(repr(listing).encode()).hexdigest() if context else "",
        skill_folders={folder: skill.name for folder, skill in copies.items()},
        workdir=wanted.workdir,
        memory_mb=min(wanted.memory_mb or config.container_memory_mb, config.container_memory_mb),
        cpus=wanted.cpus,
        builds_online="*" in config.allow_hosts,
        build_timeout_seconds=wanted.build_timeout_seconds,
        checks=case.scripts,
    )


def _copies_of(skill: SkillSnapshot, files: Sequence[File]) -> Iterator[str]:
    own = {file.digest for file in skill.files if file.path == "SKILL.md"}
    for file in files:
        folder, name = posixpath.split(file.path)
        if name == "SKILL.md" and (file.digest in own or posixpath.basename(folder) == skill.name):
            yield folder

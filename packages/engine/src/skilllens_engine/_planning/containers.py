"""The container of a case's trials."""

import hashlib
import posixpath
from collections.abc import Callable

from skilllens_records import ContainerSettings, File, SkillSnapshot
from skilllens_schema import Case, Config, Environment, SeedFile


def container_of(
    case: Case, skill: SkillSnapshot, config: Config, read: Callable[[SeedFile], File]
) -> ContainerSettings:
    """The case's own, or else that of the run's `image`."""
    wanted = case.environment or Environment(image=config.image)
    context = tuple(map(read, wanted.context))
    own = {file.digest for file in skill.files if file.path == "SKILL.md"}
    copies = (
        file
        for file in context
        if file.path.endswith("/SKILL.md") and (file.digest in own or file.path.split("/")[-2] == skill.name)
    )
    folders = tuple(posixpath.dirname(file.path) for file in copies)
    # An edit of the skill is no change of the task.
    inside = tuple(f"{each}/" for each in folders)
    rest = [(file.path, file.digest, file.mode) for file in context if not file.path.startswith(inside)]
    return ContainerSettings(
        engine="" if config.container_engine == "auto" else config.container_engine,
        image=wanted.image,
        context=context,
        context_digest=hashlib.sha256(repr(rest).encode()).hexdigest() if context else "",
        skill_folders=folders,
        workdir=wanted.workdir,
        memory_mb=min(wanted.memory_mb or config.container_memory_mb, config.container_memory_mb),
        cpus=wanted.cpus,
        build_timeout_seconds=wanted.build_timeout_seconds,
        checks=case.scripts,
    )

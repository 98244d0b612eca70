"""Harbor and SkillsBench tasks. Each is a case of the skills that it bundles, and needs a container."""

import os
import re

from .._model.case import Case
from . import building
from .foreign import TOP, ForeignReader

_CANARY = re.compile(r"\A(?:\s*(?:<!--|#).*canary.*\n)+", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def recognises(names: set[str]) -> bool:
    return {"task.toml", "instruction.md"} <= names or {"task.md", "environment"} <= names


def read(reader: ForeignReader) -> None:
    """Most tasks have nothing to do with skills, so one that bundles none is passed over in silence."""
    folder = reader.path
    file = folder / ("instruction.md" if os.path.isfile(folder / "instruction.md") else "task.md")
    bundled = reader.ties.below(folder / "environment", "the task bundles the skill")
    for tie in bundled:
        if reader.takes(tie, TOP):
            with reader.inside(file):
                prompt = _CANARY.sub("", _FRONT_MATTER.sub("", reader.content_of(TOP, file))).strip()
                others = building.beside(reader, (each.skill.own_name for each in bundled if each.skill))
                reader.set_aside("a Harbor task needs a container, built from its Dockerfile")
                reader.finish(
                    TOP, Case(name=folder.absolute().name, prompts=(prompt,), mode="installed", skills=others)
                )

"""The image of a trial, which is found or built once in a run."""

from collections import defaultdict
from pathlib import Path

import trio

from skilllens_records import ContainerSettings, SkillSnapshot, Trial
from skilllens_sandbox import ContainerFailed, Engine, Image

from .._threads import entered_in_thread, in_thread
from .workspace import scratch_folder, write_files

_Copies = dict[str, SkillSnapshot | None]
"""What goes into each folder in which the build has a skill."""


class _Known:
    def __init__(self) -> None:
        self.results: dict[object, Image | str] = {}
        self.turns = defaultdict[object, trio.Lock](trio.Lock)


_known = trio.lowlevel.RunVar[_Known | None]("images", default=None)


async def image_of(trial: Trial) -> Image:
    """Raises `ContainerFailed`."""
    wanted = trial.container
    assert wanted
    _known.set(known := _known.get() or _Known())
    skills = {each.name: each for each in (*trial.rivals, trial.skill) if each}
    copies = {folder: skills.get(name) for folder, name in wanted.skill_folders.items()}
    versions = ((folder, skill and skill.digest) for folder, skill in copies.items())
    key = (wanted.engine, wanted.image, wanted.context_digest, wanted.builds_online, *versions)
    async with known.turns[key]:
        if key not in known.results:
            try:
                known.results[key] = await _make(wanted, copies)
            except ContainerFailed as failure:
                known.results[key] = str(failure)
    if isinstance(result := known.results[key], str):
        raise ContainerFailed(result)
    return result


async def _make(wanted: ContainerSettings, copies: _Copies) -> Image:
    engine, seconds = Engine(wanted.engine), wanted.build_timeout_seconds
    if wanted.image:
        return await engine.image(wanted.image, timeout_seconds=seconds)
    async with entered_in_thread(scratch_folder()) as folder:
        await in_thread(_lay_out, folder, wanted, copies)
        try:
            return await engine.build(folder, network=wanted.builds_online, timeout_seconds=seconds)
        except ContainerFailed as failure:
            hints = {
                "; this arm's build has no skill, only its empty folder": None in copies.values(),
                "; if it needs the network, add --allow-host '*'": not wanted.builds_online,
            }
            raise ContainerFailed(
                f"{failure}{next((hint for hint in hints if hints[hint]), '')}"
            ) from failure


def _lay_out(root: Path, wanted: ContainerSettings, copies: _Copies) -> None:
    """A file in which the task's copy differs from the skill stays as the task has it."""
    for folder, skill in copies.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        write_files(root / folder, skill.files if skill else ())
    emptied = tuple(f"{folder}/" for folder, skill in copies.items() if not skill)
    write_files(root, (file for file in wanted.context if not file.path.startswith(emptied)))

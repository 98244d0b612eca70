"""The image of a trial, which is found or built once in a run."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import trio
from msgspec.structs import replace

from skilllens_records import File, Trial
from skilllens_sandbox import ContainerFailed, Engine, Image

from .._threads import entered_in_thread, in_thread
from .workspace import scratch_folder, write_files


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
    skill = trial.skill.digest if trial.skill and wanted.skill_folders else ""
    key = (wanted.engine, wanted.image, wanted.context_digest, wanted.skill_folders, skill, _is_online(trial))
    async with known.turns[key]:
        if key not in known.results:
            try:
                known.results[key] = await _make(trial)
            except ContainerFailed as failure:
                hint = "; it had no network, which --allow-host '*' would give it"
                is_offline_build = str(failure).startswith("the image was not built") and not _is_online(
                    trial
                )
                known.results[key] = f"{failure}{hint * is_offline_build}"
    if isinstance(result := known.results[key], str):
        raise ContainerFailed(result)
    return result


def _is_online(trial: Trial) -> bool:
    """A build's steps cannot be held to a list of hosts."""
    return "*" in trial.runner.allow_hosts


async def _make(trial: Trial) -> Image:
    wanted = trial.container
    assert wanted
    engine, seconds = Engine(wanted.engine), wanted.build_timeout_seconds
    if wanted.image:
        return await engine.image(wanted.image, timeout_seconds=seconds)
    async with entered_in_thread(scratch_folder()) as folder:
        await in_thread(write_files, folder, list(_context(trial)))
        for each in wanted.skill_folders:
            Path(folder, each).mkdir(parents=True, exist_ok=True)
        return await engine.build(folder, network=_is_online(trial), timeout_seconds=seconds)


def _context(trial: Trial) -> Iterator[File]:
    """Where the build has a copy of the skill, it gets this trial's version, or an empty folder."""
    assert trial.container
    folders = tuple(f"{each}/" for each in trial.container.skill_folders)
    yield from (file for file in trial.container.context if not file.path.startswith(folders))
    for file in trial.skill.files if trial.skill else ():
        yield from (replace(file, path=folder + file.path) for folder in folders)

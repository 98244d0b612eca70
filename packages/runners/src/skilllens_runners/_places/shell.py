"""The shell of an agent that brings none."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from skilllens_records import File, Trial
from skilllens_sandbox import Completed

from .._threads import in_thread
from .bundled import bash_command
from .place import Place
from .workspace import write_files

SKILL_VARIABLE = "SKILL_DIR"


class Shell:
    """Each command starts afresh in the workspace. Temporary files last as long as the conversation."""

    def __init__(self, place: Place, trial: Trial, folder: Path) -> None:
        self._place, self._trial = place, trial
        self.skill, self.scratch = folder / "skill", folder / "tmp"

    async def run(self, text: str) -> Completed:
        command = bash_command(self._trial, text, self.scratch, **{SKILL_VARIABLE: str(self.skill)})
        return await self._place.run(replace(command, readable=(self.skill,)))


@asynccontextmanager
async def open_shell(place: Place, trial: Trial, bundle: Iterable[File]) -> AsyncIterator[Shell]:
    """The shell can read a copy of the bundle."""
    async with place.scratch() as folder:
        shell = Shell(place, trial, folder)
        shell.skill.mkdir()
        shell.scratch.mkdir()
        await in_thread(write_files, shell.skill, bundle)
        yield shell

"""The place that every machine has: a temporary folder, with each process in the sandbox."""

import os
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import cache
from pathlib import Path

from skilllens_records import File, Limits, RunnerSettings, Trial
from skilllens_sandbox import Completed, Policy, Running, Workspace, installation_of, run, spawn

from .._threads import entered_in_thread, in_thread
from .place import Command, Place
from .workspace import manifest, open_workspace, scratch_folder

_installation_of = cache(installation_of)


class SandboxedFolder:
    """`Place` says what each method does."""

    def __init__(
        self, workspace: Workspace, seeds: Sequence[File], settings: RunnerSettings, hidden: Sequence[str]
    ) -> None:
        self.workspace, self._seeds = workspace, seeds
        self._readable = tuple(map(Path, settings.sandbox_readable))
        self._hidden = tuple(map(Path, hidden))

    def scratch(self) -> AbstractAsyncContextManager[Path]:
        return entered_in_thread(scratch_folder())

    def way_to(self, port: int) -> str:
        return f"localhost:{port}"

    async def run(self, command: Command, stdin: bytes = b"") -> Completed:
        return await run(command.argv, self._policy(command), cwd=self._start(command), stdin=stdin)

    def spawn(self, command: Command) -> AbstractAsyncContextManager[Running]:
        return spawn(command.argv, self._policy(command), cwd=self._start(command))

    async def files(self, left_out: Sequence[str]) -> tuple[File, ...]:
        return await in_thread(manifest, self.workspace, self._seeds, left_out)

    def _start(self, command: Command) -> Path:
        return self.workspace.root / command.folder

    def _policy(self, command: Command) -> Policy:
        found = (shutil.which(program) for program in command.programs)
        installations = (path for each in found if each for path in _installation_of(os.path.abspath(each)))
        return Policy(
            readable=tuple(dict.fromkeys((*installations, *command.readable, *self._readable))),
            writable=(self.workspace.root, *command.writable),
            hidden=self._hidden,
            network=command.network,
            env=command.env,
            timeout_seconds=command.timeout_seconds,
            max_output_bytes=command.max_output_bytes,
            isolation=command.isolation,
        )


@asynccontextmanager
async def open_place(trial: Trial, *, keep: bool = False) -> AsyncIterator[Place]:
    """The trial's place, with its seed files. With `keep`, the workspace outlasts the block."""
    seeds = trial.workspace or ()
    async with entered_in_thread(open_workspace(seeds, trial.limits, keep=keep)) as workspace:
        yield SandboxedFolder(workspace, seeds, trial.runner, trial.hidden)


@asynccontextmanager
async def open_empty_place(settings: RunnerSettings) -> AsyncIterator[Place]:
    """For asking a product about itself, before any trial."""
    async with entered_in_thread(open_workspace((), Limits(), keep=False)) as workspace:
        yield SandboxedFolder(workspace, (), settings, ())

"""The place that every machine has: a temporary folder, with each process in the sandbox."""

import os
import shlex
import shutil
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from msgspec import structs

from skilllens_records import File, Limits, RunnerSettings, Trial
from skilllens_sandbox import Completed, Network, Policy, Running, Workspace, installation_of, run, spawn

from .._scrub import granted_variables
from .._threads import entered_in_thread, in_thread
from .place import Command, Place
from .workspace import manifest, open_workspace, scratch_folder

_SHELL_START = ".shell-start"
_installation_of = cache(installation_of)


class SandboxedFolder:
    """`Place` says what each method does."""

    def __init__(self, workspace: Workspace, settings: RunnerSettings, trial: Trial | None = None) -> None:
        self.workspace, self.working_folder = workspace, workspace.root
        self.python: Sequence[str] = (sys.executable, "-I", "-S")
        self.start: Sequence[File] = (trial and trial.workspace) or ()
        self._readable = tuple(map(Path, settings.sandbox_readable))
        self._hidden = tuple(map(Path, trial.hidden if trial else ()))
        self._required = trial.requires.commands if trial and trial.requires else ()
        self._variables = (trial.env | granted_variables(settings.pass_env)) if trial else {}
        self._first_on_path: tuple[Path, str] | None = None

    def scratch(self) -> AbstractAsyncContextManager[Path]:
        return entered_in_thread(scratch_folder())

    async def hold_still(self) -> None:
        """No process outlives its command here."""

    def way_to(self, port: int) -> str:
        return f"localhost:{port}"

    async def run(self, command: Command, stdin: bytes = b"") -> Completed:
        return await run(command.argv, self._policy(command), cwd=self._folder_of(command), stdin=stdin)

    def spawn(self, command: Command) -> AbstractAsyncContextManager[Running]:
        return spawn(command.argv, self._policy(command), cwd=self._folder_of(command))

    @contextmanager
    def first_on_path(self, folder: Path, host: str) -> Iterator[None]:
        # A login shell sets PATH anew, and bash reads this file after that.
        (folder / _SHELL_START).write_text(f'PATH={shlex.quote(str(folder))}:"$PATH"\n')
        self._first_on_path = folder, host
        try:
            yield
        finally:
            self._first_on_path = None

    async def begin(self) -> None:
        seeded, self.start = self.start, await in_thread(manifest, self.workspace, (), ())
        # What the preparation added must not use up the agent's allowance.
        quota, added = self.workspace.quota, sum(f.size for f in self.start) - sum(f.size for f in seeded)
        self.workspace.quota = replace(
            quota,
            max_files=quota.max_files + max(0, len(self.start) - len(seeded)),
            max_total_bytes=quota.max_total_bytes + max(0, added),
        )
        self.start = [structs.replace(file, content=None) for file in self.start]

    async def files(self, left_out: Sequence[str]) -> tuple[File, ...]:
        return await in_thread(manifest, self.workspace, self.start, left_out)

    def _folder_of(self, command: Command) -> Path:
        return self.working_folder / command.folder

    def _completed(self, command: Command) -> Command:
        """With the trial's variables and stand-ins."""
        command = replace(command, env=self._variables | dict(command.env))
        return _with_first_on_path(command, *self._first_on_path) if self._first_on_path else command

    def _policy(self, command: Command) -> Policy:
        command = self._completed(command)
        found = (shutil.which(program) for program in (*command.programs, *self._required))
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


def _with_first_on_path(command: Command, folder: Path, host: str) -> Command:
    network, path = command.network, command.env.get("PATH", os.defpath)
    return replace(
        command,
        env={**command.env, "PATH": f"{folder}{os.pathsep}{path}", "BASH_ENV": str(folder / _SHELL_START)},
        programs=(*command.programs, sys.executable),
        readable=(*command.readable, folder),
        network=replace(network, hosts=(*network.hosts, host)) if isinstance(network, Network) else network,
    )


@asynccontextmanager
async def open_place(trial: Trial, *, keep: bool = False) -> AsyncIterator[Place]:
    """The trial's place, with its seed files. With `keep`, the workspace outlasts the block."""
    seeds = trial.workspace or ()
    async with entered_in_thread(open_workspace(seeds, trial.limits, keep=keep)) as workspace:
        yield SandboxedFolder(workspace, trial.runner, trial)


@asynccontextmanager
async def open_empty_place(settings: RunnerSettings) -> AsyncIterator[Place]:
    """For asking a product about itself, before any trial."""
    async with entered_in_thread(open_workspace((), Limits(), keep=False)) as workspace:
        yield SandboxedFolder(workspace, settings)

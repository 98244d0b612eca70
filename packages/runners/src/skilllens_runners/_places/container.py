"""The place of a trial that names an image: every process runs in one container."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skilllens_records import File, Trial
from skilllens_sandbox import (
    Completed,
    Container,
    Engine,
    Image,
    Mount,
    Network,
    Policy,
    Running,
    Workspace,
    installation_of,
    open_container,
)

from .._threads import entered_in_thread
from .bundled import basic_environment
from .images import image_of
from .place import Command, Place
from .sandboxed_folder import SandboxedFolder
from .workspace import open_workspace, scratch_folder

_LENT_PROGRAMS = Path("/.sandbox/bin")
_SYSTEM = ("/usr/", "/bin", "/sbin", "/lib")


class Guest(NamedTuple):
    """An agent product of this machine, which the container must be able to run."""

    program: str = ""
    files: Sequence[Path] = ()
    skills_dirs: Sequence[str] = ()


class ContainerPlace(SandboxedFolder):
    """It shares two folders with this machine, under their own paths: the workspace, and the scratch folders' parent."""

    def __init__(
        self,
        workspace: Workspace,
        trial: Trial,
        container: Container,
        image: Image,
        scratch: Path,
        guest: Guest,
    ) -> None:
        super().__init__(workspace, trial.runner, trial)
        self.python, self.working_folder = container.python, _working_folder(trial, workspace, image)
        self._container, self._scratch, self._guest = container, scratch, guest
        self._hosts, self._path = (
            trial.runner.allow_hosts,
            os.pathsep.join([image.path, *(str(each.parent) for each in _helpers(guest).values())]),
        )

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Path]:
        await self.hold_still()
        with tempfile.TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    async def run(self, command: Command, stdin: bytes = b"") -> Completed:
        argv, policy = self._argv(command), self._policy(command)
        return await self._container.run(argv, policy, cwd=self._folder_of(command), stdin=stdin)

    @asynccontextmanager
    async def spawn(self, command: Command) -> AsyncIterator[Running]:
        argv, policy = self._argv(command), self._policy(command)
        async with self._container.spawn(argv, policy, cwd=self._folder_of(command)) as running:
            yield running
        await self.hold_still()

    async def hold_still(self) -> None:
        await self._container.pause()

    async def begin(self) -> None:
        await self.hold_still()
        await super().begin()

    async def files(self, left_out: Sequence[str]) -> tuple[File, ...]:
        await self.hold_still()
        return await super().files(left_out)

    def _argv(self, command: Command) -> list[str]:
        """Only the product is this machine's. Any other program is the image's of that name."""
        program, *arguments = command.argv
        return [
            os.path.realpath(program) if program == self._guest.program else Path(program).name,
            *arguments,
        ]

    def _policy(self, command: Command) -> Policy:
        of_the_host = basic_environment().items()
        own = {name: value for name, value in command.env.items() if (name, value) not in of_the_host}
        env = own | {"PATH": self._path, "SKILL_LENS_WORKSPACE": str(self.workspace.root)}
        # Turning the host's sandbox off does not open a container's network.
        network = Network(hosts=self._hosts) if command.network is True else command.network
        command = self._completed(replace(command, env=env, network=network))
        return Policy(
            network=command.network,
            env=command.env,
            timeout_seconds=command.timeout_seconds,
            max_output_bytes=command.max_output_bytes,
        )


@asynccontextmanager
async def open_container_place(trial: Trial, guest: Guest, *, keep: bool = False) -> AsyncIterator[Place]:
    """Raises `ContainerFailed`."""
    wanted, image = trial.container, await image_of(trial)
    assert wanted
    async with (
        entered_in_thread(open_workspace(trial.workspace or (), trial.limits, keep=keep)) as workspace,
        entered_in_thread(scratch_folder()) as scratch,
    ):
        mounts = [Mount(each, each, writable=True) for each in (workspace.root, scratch)]
        mounts += _lent(guest)
        if (folder := _working_folder(trial, workspace, image)) != workspace.root:
            for each in guest.skills_dirs:
                (workspace.root / each).mkdir(parents=True, exist_ok=True)
                mounts.append(Mount(workspace.root / each, folder / each, writable=True))
        async with open_container(
            Engine(wanted.engine), image, mounts, memory_mb=wanted.memory_mb, cpus=wanted.cpus
        ) as container:
            yield ContainerPlace(workspace, trial, container, image, scratch, guest)


def _working_folder(trial: Trial, workspace: Workspace, image: Image) -> Path:
    named = trial.container.workdir if trial.container else None
    return workspace.root if named is None else Path(image.folder, named)


def _lent(guest: Guest) -> Iterator[Mount]:
    """The product's own files, and the programs that products start, for an image that lacks them."""
    if not guest.program:
        return
    program = Path(os.path.realpath(guest.program))
    modules = [parent for parent in program.parents if parent.name == "node_modules"]
    paths = {*(modules[-1:] or [program]), *map(Path.absolute, guest.files)}
    for here, there in _helpers(guest).items():
        paths.update(
            each for each in installation_of(here) if each.is_dir() and not str(each).startswith(_SYSTEM)
        )
        yield Mount(here, there)
    yield from (Mount(each, each) for each in paths)


def _helpers(guest: Guest) -> dict[Path, Path]:
    """Their paths here and there. One from a system folder must not cover the image's own."""
    found = {
        name: Path(os.path.realpath(path))
        for name in ("node", "rg")
        if guest.program and (path := shutil.which(name))
    }
    return {
        path: _LENT_PROGRAMS / name if str(path).startswith(_SYSTEM) else path for name, path in found.items()
    }

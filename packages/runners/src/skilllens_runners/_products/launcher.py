"""Starting an installed product in a place, with a home and variables of its own."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from skilllens_records import Trial
from skilllens_sandbox import Completed, Process, Traffic

from .._places.place import Command, Place
from .environment import harmless_variables, own_variables, users_variables
from .installed import Installed
from .setup import Setup


class Launcher:
    """All the processes that it starts share one home, so a later one can continue an earlier one's session."""

    def __init__(self, installed: Installed, place: Place, root: Path, trial: Trial | None) -> None:
        self.installed, self.preset, self.place = installed, installed.preset, place
        self.hosts: list[str] = []
        """Servers of our own that the product must reach."""
        self.traffic: list[Traffic] = []
        """Of each process so far."""
        self._root = root
        workspace, home = place.working_folder, _folder(root / "home") if installed.logins else None
        own = {"TMPDIR": str(_folder(root / "tmp")), "PWD": str(workspace)}
        self.setup = Setup(
            settings=installed.settings,
            env=self._inherited(home) | own,
            workspace=workspace,
            scratch=_folder(root / "scratch"),
            home=home,
            answers_question=bool(trial and trial.role != "agent"),
            has_user=bool(trial and trial.user),
        )
        self.preset.set_variables(self.setup)
        for name, text in installed.logins.home_files.items() if installed.logins else ():
            file = root / "home" / name
            (_folder(file.parent) / file.name).write_bytes(text.encode(errors="surrogateescape"))

    async def run(self, *arguments: str) -> Completed:
        """The product's program with these arguments alone, to its end."""
        return await self.place.run(self.command([self.installed.command[0], *arguments]))

    @asynccontextmanager
    async def spawn(self, argv: Sequence[str]) -> AsyncIterator[Process]:
        """The product's process, which ends with the block."""
        async with self.place.spawn(self.command(argv)) as running:
            self.traffic.append(running.traffic)
            yield running.process

    def command(self, argv: Sequence[str]) -> Command:
        installed = self.installed
        return Command(
            argv=argv,
            env=self.setup.env,
            network=installed.network(*self.hosts),
            isolation=installed.product.sandbox,
            programs=installed.programs,
            readable=installed.named_files,
            writable=(self._root,),
        )

    def _inherited(self, home: Path | None) -> dict[str, str]:
        installed = self.installed
        if installed.logins is None:
            return users_variables() | own_variables(installed.preset, installed.product)
        return harmless_variables() | installed.logins.variables | {"HOME": str(home)}


@asynccontextmanager
async def open_launcher(
    installed: Installed, place: Place, trial: Trial | None = None
) -> AsyncIterator[Launcher]:
    async with place.scratch() as root:
        yield Launcher(installed, place, root, trial)


def _folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    return path

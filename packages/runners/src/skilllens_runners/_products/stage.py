"""The folders, variables and isolation of one product process."""

import json
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import trio

from skilllens_records import Trial
from skilllens_sandbox import Policy, Traffic, spawn

from .._workspace import scratch_folder
from .environment import harmless_variables, own_variables, users_variables
from .installed import Installed


class Stage:
    """What a preset's `prepare` reads and adds to."""

    def __init__(self, installed: Installed, root: Path, workspace: Path | None, trial: Trial | None) -> None:
        self.installed = installed
        self.scratch = _folder(root / "scratch")
        """For files that the product is told about by path. It is removed with the stage."""
        self.workspace = workspace or _folder(root / "work")
        self.home = _folder(root / "home") if installed.sandboxed else None
        """`None` when the product runs in the user's own home, where nothing may be written."""
        self.model = installed.settings.model
        self.judging = bool(trial and trial.response_schema is not None)
        self.forced_skill = ""
        """The name of the delivered skill, if the case has it loaded."""
        self.mock_server: tuple[str, ...] = ()
        """The command of the MCP server with the case's mock tools, if it has any."""
        self.mock_hosts: tuple[str, ...] = ()
        """Where that command finds us."""
        self.traffic = Traffic()
        self.env = (trial.env if trial else {}) | self._inherited()
        self.env |= {"TMPDIR": str(_folder(root / "tmp")), "PWD": str(self.workspace)}
        installed.preset.set_variables(self)
        self._root, self._hidden = root, trial.hidden if trial else ()
        for name, text in installed.logins.home_files.items() if installed.logins else ():
            file = root / "home" / name
            (_folder(file.parent) / file.name).write_bytes(text.encode(errors="surrogateescape"))

    @asynccontextmanager
    async def spawn(self, argv: Sequence[str]) -> AsyncIterator[trio.Process]:
        """The product's process, which ends with the block."""
        async with spawn(argv, self.policy(), cwd=self.workspace) as running:
            self.traffic = running.traffic
            yield running.process

    def _inherited(self) -> dict[str, str]:
        installed = self.installed
        if installed.logins is None:
            return users_variables() | own_variables(installed.preset, installed.product)
        return harmless_variables() | installed.logins.variables | {"HOME": str(self.home)}

    def write_json(self, path: Path, content: Any) -> str:
        _folder(path.parent)
        path.write_text(json.dumps(content))
        return str(path)

    def policy(self) -> Policy:
        return Policy(
            readable=(*self.installed.readable, *map(Path, self.installed.settings.sandbox_readable)),
            writable=(self._root, self.workspace),
            hidden=tuple(map(Path, self._hidden)),
            network=self.installed.network(*self.mock_hosts),
            env=self.env,
            isolation=self.installed.product.sandbox,
        )


@contextmanager
def open_stage(
    installed: Installed, workspace: Path | None = None, trial: Trial | None = None
) -> Iterator[Stage]:
    with scratch_folder() as root:
        yield Stage(installed, root, workspace, trial)


def _folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    return path

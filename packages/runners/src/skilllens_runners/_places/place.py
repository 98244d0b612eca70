"""What a place is: a trial's files, and the only way to start a process among them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from skilllens_records import File
from skilllens_sandbox import Completed, Network, Running, Workspace


@dataclass(frozen=True, kw_only=True)
class Command:
    """A process, and what it may use beside the workspace."""

    argv: Sequence[str]
    env: Mapping[str, str]
    network: Network | bool
    isolation: Literal["auto", "required", "off"]
    programs: Sequence[str] = ()
    """Those that it will start, by name or path."""
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    folder: str = ""
    """Where it starts, inside the workspace."""
    timeout_seconds: float = 60
    max_output_bytes: int = 1_000_000


class Place(Protocol):
    """It lasts as long as its trial. Products, bundled scripts and script checks all run through one."""

    @property
    def workspace(self) -> Workspace: ...

    @property
    def working_folder(self) -> Path:
        """Where commands start. It is the workspace, unless an image has a folder of its own for that."""

    @property
    def python(self) -> Sequence[str]:
        """The words that run a small script of ours in this place."""

    async def hold_still(self) -> None:
        """Until the next command, no process changes a file. Call it before touching the workspace from outside."""

    def scratch(self) -> AbstractAsyncContextManager[Path]:
        """A folder outside the workspace, which a command sees only if it is given it."""

    def way_to(self, port: int) -> str:
        """The `HOST:PORT` at which a command reaches a server of this process, once its network allows that."""

    async def run(self, command: Command, stdin: bytes = b"") -> Completed:
        """Raises `OSError` if the command cannot start."""

    def spawn(self, command: Command) -> AbstractAsyncContextManager[Running]:
        """A live process, whose whole tree ends with the block. Its time and output are left to the caller."""

    def first_on_path(self, folder: Path, host: str) -> AbstractContextManager[None]:
        """For the block, each command finds the programs in `folder` before others, and may reach `host`."""

    async def begin(self) -> None:
        """Take the workspace as it is now for what the agent starts with."""

    @property
    def start(self) -> Sequence[File]:
        """The files that the agent starts with."""

    async def files(self, left_out: Sequence[str]) -> tuple[File, ...]:
        """The workspace as it is now, without the folders `left_out`."""

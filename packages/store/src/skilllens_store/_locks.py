"""Who is using a store. The kernel drops a lock when its process dies, however that happens.

An exclusive lock is always on a file that is open for writing, which NFS insists on.
"""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ._errors import BUSY, unusable

BUSY_SECONDS = 60
_POLL_SECONDS = 0.002
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Lease:
    """Shows that a run is alive. Raises `BlockingIOError` if a living process has the run."""

    def __init__(self, folder: Path, number: int) -> None:
        self._path = _lease_path(folder, number)
        while True:
            self._file = self._path.open("a")
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                self._file.close()
                raise
            if self._is_current():
                return
            self._file.close()

    def _is_current(self) -> bool:
        """Its last holder may have removed the file between our opening and locking it."""
        return os.fstat(self._file.fileno()).st_nlink > 0

    def release(self) -> None:
        if not self._file.closed:
            self._path.unlink(missing_ok=True)
            self._file.close()


def try_lease(folder: Path, number: int) -> Lease | None:
    try:
        return Lease(folder, number)
    except BlockingIOError:
        return None


def is_alive(folder: Path, number: int) -> bool:
    """Whether a process has the run. Asking writes nothing."""
    try:
        with _lease_path(folder, number).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        pass
    except BlockingIOError:
        return True
    return False


def remove_dead_leases(folder: Path) -> None:
    """Call it within a transaction, so that no run begins meanwhile."""
    for path in folder.glob("*.skill-lens.lock"):
        number = path.name.partition(".")[0]
        if number.isdecimal() and not is_alive(folder, int(number)):
            path.unlink(missing_ok=True)


def _lease_path(folder: Path, number: int) -> Path:
    return folder / f"{number}.skill-lens.lock"


class WriteAccess:
    """A process's right to write to a database: one at a time, and only from one machine."""

    def __init__(self, database: Path) -> None:
        self._database = database
        with ExitStack() as files:
            self._turns = files.enter_context(Path(f"{database}-turn").open("a"))
            with self.turn():
                ours = Path(f"{database}-machine-{_machine()}")
                self._refuse_other_machines(ours)
                fcntl.flock(files.enter_context(ours.open("a+")), fcntl.LOCK_SH)
            self._files = files.pop_all()

    def close(self) -> None:
        self._files.close()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """SQLite before 3.51.3 can corrupt a file when one connection writes while another checkpoints."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(self._turns, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise unusable(self._database.parent, BUSY)
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            fcntl.flock(self._turns, fcntl.LOCK_UN)

    def _refuse_other_machines(self, ours: Path) -> None:
        """SQLite's writers agree through shared memory, which two machines do not have."""
        folder = self._database.parent
        for path in set(folder.glob(f"{self._database.name}-machine-*")) - {ours}:
            try:
                with path.open("a") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise unusable(
                    folder,
                    "another machine is writing to it, and a network folder can serve only one at a time; "
                    "name a folder on a local disk with --store",
                ) from None
            path.unlink()


def _machine() -> str:
    """Containers on one kernel share memory, whatever their host names."""
    return _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else socket.gethostname()

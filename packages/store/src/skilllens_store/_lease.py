"""Which runs are alive. The kernel drops a lock when its process dies, however that happens."""

import fcntl
import os
from pathlib import Path


class Lease:
    """Raises `BlockingIOError` if a living process has the run."""

    def __init__(self, folder: Path, number: int) -> None:
        self._path = folder / f"{number}.skill-lens.lock"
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

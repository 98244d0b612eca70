"""A folder that no path can leave, with limits on what is written to it."""

import os
import stat
import tempfile
from collections import deque
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from ._leftovers import claim


class Refused(Exception):
    """A read or write was not allowed. The message names the rule, and no path of the host."""


@dataclass(frozen=True, kw_only=True)
class Quota:
    """How much a workspace may hold."""

    max_file_bytes: int = 1_000_000
    max_files: int = 200
    max_total_bytes: int = 5_000_000


@dataclass(frozen=True)
class Entry:
    """Anything in a workspace but a folder."""

    path: str
    kind: Literal["file", "link", "other"]
    size: int
    mode: int
    target: str = ""


class Workspace:
    """Reads and writes below `root`, for paths that come from someone untrusted.

    Paths are checked and then used, so no other process may change the folder during a call.
    """

    def __init__(self, root: Path, quota: Quota | None = None) -> None:
        self.root = root.resolve()
        self.quota = quota or Quota()

    @classmethod
    @contextmanager
    def temporary(cls, quota: Quota | None = None, *, prefix: str = "workspace-") -> Iterator[Self]:
        """A new, empty workspace that is removed however the block ends.

        If the process is killed, the next one to use the same `prefix` removes it.
        """
        prefix = claim(tempfile.gettempdir(), prefix)
        with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder:
            yield cls(Path(folder), quota)

    def read(self, path: str, *, any_size: bool = False) -> bytes:
        """The content of a regular file, which must be within `max_file_bytes` unless `any_size`."""
        with _refusing("read", path):
            target = self._locate(path)
            size = _regular_size(target, path)
            if not any_size:
                self._check_file_size(path, size)
            return target.read_bytes()

    def write(self, path: str, content: bytes, *, executable: bool = False) -> None:
        """Create or replace a regular file, with its parent folders, if the quota allows."""
        self.write_many({path: content}, executables=[path] if executable else [])

    def write_many(self, files: Mapping[str, bytes], *, executables: Container[str] = ()) -> None:
        """`write` each file in turn. The folder is measured once, and not for every file."""
        sizes = [entry.size for entry in self.entries()]
        count, total = len(sizes), sum(sizes)
        for path, content in files.items():
            with _refusing("write", path):
                target = self._locate(path)
                self._check_file_size(path, len(content))
                if target.exists():
                    total -= _regular_size(target, path)
                else:
                    count += 1
                    self._check_count(path, count)
                total += len(content)
                self._check_total(path, total)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
                if path in executables:
                    target.chmod(0o755)

    def entries(self) -> Iterator[Entry]:
        """Every entry, shallowest first and by name within a folder. Links are not followed."""
        folders = deque([""])
        while folders:
            prefix = folders.popleft()
            for name, status in _listing(self.root / prefix):
                path, mode = prefix + name, stat.S_IMODE(status.st_mode)
                if stat.S_ISDIR(status.st_mode):
                    folders.append(path + "/")
                elif stat.S_ISLNK(status.st_mode):
                    yield Entry(path, "link", 0, mode, str((self.root / path).readlink()))
                else:
                    yield Entry(
                        path, "file" if stat.S_ISREG(status.st_mode) else "other", status.st_size, mode
                    )

    def _locate(self, path: str) -> Path:
        relative = PurePosixPath(path)
        if not relative.parts or relative.is_absolute() or ".." in relative.parts:
            raise Refused(f"{path!r} is not allowed: give a relative path inside the workspace, without '..'")
        if len(relative.parts) > _MAX_DEPTH:
            raise Refused(f"the path is more than {_MAX_DEPTH} folders deep")
        target = Path(os.path.realpath(self.root / relative))
        if not target.is_relative_to(self.root):
            raise Refused(f"{path!r} leads out of the workspace through a link")
        return target

    def _check_file_size(self, path: str, size: int) -> None:
        if size > self.quota.max_file_bytes:
            raise Refused(f"{path!r} is {size:,} bytes, over max_file_bytes ({self.quota.max_file_bytes:,})")

    def _check_count(self, path: str, count: int) -> None:
        if count > self.quota.max_files:
            raise Refused(f"{path!r} would be one file more than max_files ({self.quota.max_files:,})")

    def _check_total(self, path: str, total: int) -> None:
        if total > self.quota.max_total_bytes:
            raise Refused(f"{path!r} would pass max_total_bytes ({self.quota.max_total_bytes:,})")


# Making and removing folders both recurse, so a deeper tree could outlast its workspace.
_MAX_DEPTH = 100


def _regular_size(target: Path, path: str) -> int:
    status = target.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Refused(f"{path!r} is not a regular file")
    return status.st_size


def _listing(folder: Path) -> list[tuple[str, os.stat_result]]:
    # A process may have taken away our right to list its folder; the rest still counts.
    with suppress(OSError), os.scandir(folder) as found:
        return sorted((item.name, item.stat(follow_symlinks=False)) for item in found)
    return []


@contextmanager
def _refusing(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(f"cannot {verb} {path!r}: {error.strerror}") from error
    except ValueError as error:
        raise Refused(f"cannot {verb} {path!r}: it is not a valid file name") from error

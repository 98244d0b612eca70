"""Temporary folders carry their maker's name, so that those of a killed process can be removed."""

import os
import re
import shutil
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path


def claim(parent: str, prefix: str) -> str:
    """The prefix for this process's folders. The first call removes those of processes that have died."""
    _sweep(parent, prefix)
    return own_prefix(prefix)


def own_prefix(prefix: str) -> str:
    return f"{prefix}{_host()}-{os.getpid()}-"


def is_left_over(name: str, prefix: str) -> bool:
    """Whether a process of this machine gave that name, and has died."""
    found = re.fullmatch(rf"{re.escape(prefix)}{_host()}-([0-9]{{1,7}})-\w+", name)
    return bool(found and _is_dead(int(found[1])))


@cache
def _host() -> str:
    """Where a process id means what it means here: machines and containers may share a temporary folder."""
    namespace = ""
    with suppress(OSError):
        namespace = str(Path("/proc/self/ns/pid").readlink())
    return f"{zlib.crc32(os.fsencode(os.uname().nodename + namespace)):08x}"


@cache
def _sweep(parent: str, prefix: str) -> None:
    with suppress(OSError):
        for folder in Path(parent).iterdir():
            if is_left_over(folder.name, prefix):
                _remove(folder)


def _is_dead(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _remove(folder: Path) -> None:
    # A leftover that cannot be removed must not break every later process. rmtree follows no link.
    with suppress(OSError, RecursionError):
        if folder.lstat().st_uid == os.getuid():
            shutil.rmtree(folder, ignore_errors=True)

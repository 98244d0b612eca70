"""What can go wrong with a store, in words for its user."""

import errno
import sqlite3
import zlib
from pathlib import Path

import msgspec

FAILURES = (sqlite3.Error, OSError, msgspec.DecodeError, zlib.error)

_DAMAGED = "it is damaged, and was left as it is; move it aside, or use --store or --no-store"
_NO_LOCKS = (
    "its folder has no working locks, as on some network folders; name a folder on a local disk with --store"
)
_LOCK_ERRNOS = (errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS)
_LOCK_FAILURES = ("SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK", "SQLITE_IOERR_SHMLOCK", "SQLITE_IOERR_SHMMAP")
_FULL = "the disk is full; free some space, and go on with --resume"
_MAY_BE_FULL = "the disk refused a read or write, and may be full; go on with --resume once it has room"
BUSY = "another process has kept it locked for a minute"


class StoreError(Exception):
    """The store cannot be used. What it held is untouched."""


class NoRoom(StoreError):
    """The disk refused a write."""


def unusable(folder: Path, reason: str, kind: type[StoreError] = StoreError) -> StoreError:
    return kind(f"the store in {folder} cannot be used: {reason}")


def explained(folder: Path, error: Exception) -> StoreError:
    """One of `FAILURES`, with its cause and what to do."""
    if isinstance(error, OSError):
        if error.errno in _LOCK_ERRNOS:
            return unusable(folder, _NO_LOCKS)
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        return unusable(
            folder, f"{error.strerror}; use --store or --no-store", NoRoom if is_full else StoreError
        )
    name = getattr(error, "sqlite_errorname", "")
    family = "_".join(name.split("_")[:2])
    if name in _LOCK_FAILURES or family == "SQLITE_PROTOCOL":
        return unusable(folder, _NO_LOCKS)
    if family in ("SQLITE_FULL", "SQLITE_IOERR"):
        return unusable(folder, _FULL if family == "SQLITE_FULL" else _MAY_BE_FULL, NoRoom)
    if family in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR") or not isinstance(error, sqlite3.Error):
        return unusable(folder, f"{_DAMAGED} ({error})")
    return unusable(folder, BUSY if family == "SQLITE_BUSY" else str(error))

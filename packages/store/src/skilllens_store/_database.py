"""The SQLite file: opening it at the right version, and naming what goes wrong with it."""

import fcntl
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

DATABASE = "skill-lens.db"
FORMAT_VERSION = 1
_APPLICATION_ID = 0x536B4C6E
_BUSY_SECONDS = 60
_ADVICE = {
    "SQLITE_FULL": "the disk is full; free some space, and go on with --resume",
    "SQLITE_IOERR": "the disk refused a read or write, and may be full; go on with --resume once it has room",
    "SQLITE_BUSY": "another process has kept it locked for a minute",
}
_DAMAGED = "it is damaged, and was left as it is; move it aside, or use --store or --no-store"


class StoreError(Exception):
    """The store cannot be used. What it held is untouched."""


class Database:
    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder = folder
        with self.guarded():
            if not os.path.exists(folder / DATABASE):
                if not create:
                    raise StoreError(f"there is no store in {folder}; a run makes one")
                prepare_folder(folder)
            self._connection = sqlite3.connect(folder / DATABASE, timeout=_BUSY_SECONDS, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def rows(self, query: str, *values: Any) -> Iterator[Any]:
        with self.guarded():
            yield from self._connection.execute(query, values)

    def one(self, query: str, *values: Any) -> Any:
        """The first row, or `None`."""
        with self.guarded():
            return self._connection.execute(query, values).fetchone()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.guarded(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def maintain(self, statements: Sequence[str], *values: Any) -> None:
        """Run statements that cannot be part of a transaction."""
        with self.guarded():
            for statement in statements:
                self._connection.execute(statement, values)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            damaged = kind in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
            raise self._error(
                f"{_DAMAGED} ({error})" if damaged else _ADVICE.get(kind, str(error))
            ) from error
        except (msgspec.DecodeError, zlib.error) as error:
            raise self._error(f"{_DAMAGED} ({error})") from error
        except OSError as error:
            raise self._error(f"{error.strerror}; use --store or --no-store") from error

    def _error(self, reason: str) -> StoreError:
        return StoreError(f"the store in {self.folder} cannot be used: {reason}")

    def _prepare(self) -> None:
        # SQLite does not wait for its turn to enter WAL mode, so two first runs could collide.
        guard = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(guard, fcntl.LOCK_EX)
            (version,), (application,) = self.one("PRAGMA user_version"), self.one("PRAGMA application_id")
            if version > FORMAT_VERSION:
                raise self._error(
                    f"it has format {version}, from a newer skill-lens, and this one reads up to {FORMAT_VERSION}; upgrade"
                )
            if application != _APPLICATION_ID and self.one("SELECT 1 FROM sqlite_master"):
                raise self._error(f"{DATABASE} is some other program's database")
            # Rows are a kilobyte or two, and would leave a third of each default page empty.
            self.maintain(["PRAGMA page_size = 16384"])
            # NORMAL survives the death of the process. A power cut may take the last commits, but damages nothing.
            self.maintain(
                ["PRAGMA journal_mode = WAL", "PRAGMA synchronous = NORMAL", "PRAGMA cache_size = -4000"]
            )
            if not version:
                tables = Path(__file__).with_name("schema.sql").read_text()
                marks = f"PRAGMA user_version = {FORMAT_VERSION}; PRAGMA application_id = {_APPLICATION_ID};"
                self._connection.executescript(f"BEGIN IMMEDIATE; {tables} {marks} COMMIT;")
        finally:
            os.close(guard)


def prepare_folder(folder: Path) -> None:
    """Make a store's folder, ignored by git, without a database in it."""
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.exists(folder / ".gitignore"):
        # A folder that the user named may hold files of theirs, which git must go on seeing.
        is_ours = folder.name == ".skill-lens" or not any(folder.iterdir())
        (folder / ".gitignore").write_text(
            "*\n" if is_ours else f".gitignore\n{DATABASE}*\n*.skill-lens.lock\n"
        )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")

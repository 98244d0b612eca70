"""The SQLite file. It is opened for reading, which changes no byte, and for writing only when there is a write."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

from ._errors import FAILURES, StoreError, explained, unusable
from ._locks import BUSY_SECONDS, WriteAccess
from ._migrations import FORMAT_VERSION, migrate, read_as_current

T = TypeVar("T")

DATABASE = "skill-lens.db"
_APPLICATION_ID = 0x536B4C6E
_DEFAULT_FOLDER = ".skill-lens"
# Two bytes of SQLite's header, which are 2 in WAL mode.
_MODE_OFFSET, _NOT_WAL = 18, b"\x01\x01"

# This process's connections that use a write-ahead log. They share their locks, and their map of the log.
_USING_A_LOG: WeakSet["Database"] = WeakSet()


class Database:
    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder = folder
        self._file = Path(os.path.realpath(folder / DATABASE))
        self._log, self._log_index = Path(f"{self._file}-wal"), Path(f"{self._file}-shm")
        self._connection: sqlite3.Connection | None = None
        self._access: WriteAccess | None = None
        self._reads_an_older_format = False
        self._opened_at: tuple[int, ...] | None = None
        """For a reader without locks: the state of the file that it has cached."""
        try:
            with self.guarded():
                is_there = os.path.exists(self._file) and self._read(self._holds_a_store)
                if not (is_there or create):
                    raise StoreError(f"there is no store in {folder}; a run makes one")
                if not is_there:
                    _make_empty(folder)
                self.is_export = is_there and folder.name != _DEFAULT_FOLDER and not self._is_in_wal_mode()
                """It is one file, which git may swap for another at any time, so it is never written to."""
                if create and not self.is_export:
                    self._writer()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._disconnect()
        if self._access:
            self._access.close()
            self._access = None

    def rows(self, query: str, *values: Any) -> Iterator[Any]:
        with self.guarded():
            if self._access and self._connection:
                yield from self._connection.execute(query, values)
            else:
                yield from self._read(lambda connection: connection.execute(query, values).fetchall())

    def one(self, query: str, *values: Any) -> Any:
        """The first row, or `None`."""
        with self.guarded():
            return self._read(lambda connection: connection.execute(query, values).fetchone())

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.guarded():
            connection, access = self._writer()
            with access.turn(), connection:
                connection.execute("BEGIN IMMEDIATE")
                yield connection

    def maintain(self, statements: Sequence[str]) -> None:
        """Run statements that cannot be part of a transaction."""
        with self.guarded():
            connection, access = self._writer()
            with access.turn():
                for statement in statements:
                    connection.execute(statement).fetchall()

    def copy_to(self, file: Path) -> None:
        """Write a database that holds the same, and may be written to."""
        with self.guarded(), closing(sqlite3.connect(file)) as copy:
            self._read(lambda connection: connection.backup(copy))
            copy.execute("PRAGMA journal_mode = WAL")

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except FAILURES as error:
            raise explained(self.folder, error) from error

    def _read(self, ask: Callable[[sqlite3.Connection], T]) -> T:
        """Ask, and ask again if a writer came or went meanwhile."""
        if self._access and self._connection:
            return ask(self._connection)
        while True:
            before = self._state()
            # A writer may migrate the file at any moment.
            if self._opened_at not in (None, before) or (
                self._reads_an_older_format and self._opened_at is None
            ):
                self._disconnect()
            try:
                answer = ask(self._connection or self._open_to_read(before))
            except sqlite3.Error:
                self._disconnect()
                if self._state() == before:
                    raise
            else:
                if self._opened_at is None or self._state() == before:
                    return answer

    def _state(self) -> tuple[int, ...]:
        status = self._file.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, self._log.exists(), self._log_index.exists()

    def _open_to_read(self, state: tuple[int, ...]) -> sqlite3.Connection:
        # A log beside a file that is not in WAL mode was left by another file, and would garble this one.
        if self._log.exists() and self._is_in_wal_mode():
            options = "mode=ro&readonly_shm=1" if self._log_index.exists() else "mode=ro"
            _USING_A_LOG.add(self)
        else:
            # Opened in any other way, SQLite would make a log, even to read.
            options, self._opened_at = "mode=ro&immutable=1", state
        self._connection = self._connect(options)
        # Of a file that was cut short, this lets SQLite read what is left.
        self._connection.execute("PRAGMA writable_schema = ON")
        self._reads_an_older_format = read_as_current(self._connection)
        return self._connection

    def _is_in_wal_mode(self) -> bool:
        # Closing a file drops all of this process's locks on it, SQLite's too.
        if any(other._file == self._file for other in _USING_A_LOG):
            return True
        with self._file.open("rb") as file:
            file.seek(_MODE_OFFSET)
            return file.read(len(_NOT_WAL)) != _NOT_WAL

    def _holds_a_store(self, connection: sqlite3.Connection) -> bool:
        """False if it is still empty. Raises if it holds anything else."""
        version, application, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if version > FORMAT_VERSION:
            raise unusable(
                self.folder,
                f"it has format {version}, from a newer skill-lens, and this one reads up to {FORMAT_VERSION}; upgrade",
            )
        if application != _APPLICATION_ID and tables:
            raise unusable(self.folder, f"{DATABASE} is some other program's database")
        return bool(version)

    def _writer(self) -> tuple[sqlite3.Connection, WriteAccess]:
        if self._access and self._connection:
            return self._connection, self._access
        if self.is_export:
            raise unusable(
                self.folder, "it is an export, which is never changed; use the store that it came from"
            )
        self._read(_check_strictly)
        try:
            self._access = WriteAccess(self._file)
            # SQLite does not wait for its turn to enter WAL mode, so two first runs could collide.
            with self._access.turn():
                return self._open_to_write(), self._access
        except BaseException:
            self.close()
            raise

    def _open_to_write(self) -> sqlite3.Connection:
        # A reader's map of the log is read-only, and would become ours. It opens again by itself.
        for reader in [self, *_USING_A_LOG]:
            if reader is self or (reader._file == self._file and not reader._access):
                reader._disconnect()
        if not self._is_in_wal_mode():
            self._log.unlink(missing_ok=True)
        connection = self._connection = self._connect("mode=rw")
        _USING_A_LOG.add(self)
        # Rows are a kilobyte or two, and would leave a third of each default page empty.
        connection.execute("PRAGMA page_size = 16384")
        connection.execute("PRAGMA journal_mode = WAL")
        # NORMAL survives the death of the process. A power cut may take the last commits, but damages nothing.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA cache_size = -4000")
        # Some builds overwrite what is deleted, so that freeing space would first take as much again.
        connection.execute("PRAGMA secure_delete = OFF")
        if not self._holds_a_store(connection):
            tables = Path(__file__).with_name("schema.sql").read_text()
            marks = f"PRAGMA user_version = {FORMAT_VERSION}; PRAGMA application_id = {_APPLICATION_ID};"
            connection.executescript(f"BEGIN IMMEDIATE; {tables} {marks} COMMIT;")
        migrate(connection, self.folder)
        return connection

    def _connect(self, options: str) -> sqlite3.Connection:
        address = f"{self._file.as_uri()}?{options}"
        return sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None)

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._opened_at = None
        _USING_A_LOG.discard(self)


def _check_strictly(reader: sqlite3.Connection) -> None:
    """Damage must show before a writer opens the file, since closing that one writes."""
    reader.execute("PRAGMA writable_schema = OFF")
    reader.execute("SELECT count(*) FROM sqlite_master").fetchall()


def _make_empty(folder: Path) -> None:
    # The database comes first: by it, a run that reads a skill around this folder knows to leave it out.
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.exists(folder / DATABASE):
        (folder / DATABASE).touch()
    prepare_folder(folder)


def prepare_folder(folder: Path) -> None:
    """Make a store's folder, ignored by git."""
    folder.mkdir(parents=True, exist_ok=True)
    if not os.path.exists(folder / ".gitignore"):
        # A folder that the user named may hold files of theirs, which git must go on seeing.
        is_ours = folder.name == _DEFAULT_FOLDER or all(_is_our_file(each.name) for each in folder.iterdir())
        (folder / ".gitignore").write_text(
            "*\n" if is_ours else f".gitignore\n{DATABASE}*\n*.skill-lens.lock\n"
        )


def _is_our_file(name: str) -> bool:
    return name == ".gitignore" or name.startswith(DATABASE) or name.endswith(".skill-lens.lock")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")

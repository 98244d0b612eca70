"""Stores of earlier formats. A reader sees one as it would be today, and the first writer makes it so."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from ._errors import StoreError
from ._locks import is_alive


class _Step(NamedTuple):
    """From one format to the next."""

    changes: tuple[str, ...]
    views: tuple[str, ...]
    """Temporary views, which stand in for the changed tables and write nothing."""


_ROLE = "CASE {} WHEN 0 THEN 'agent' ELSE 'judge' END"
_STEPS = {
    1: _Step(
        changes=(
            "ALTER TABLE recordings RENAME COLUMN is_judge TO role",
            f"UPDATE recordings SET role = {_ROLE.format('role')}",
        ),
        views=(
            f"CREATE TEMP VIEW recordings AS SELECT *, {_ROLE.format('is_judge')} AS role FROM main.recordings",
        ),
    ),
}
FORMAT_VERSION = len(_STEPS) + 1


def read_as_current(reader: sqlite3.Connection) -> bool:
    """Give a connection that only reads today's tables. False if it has them already."""
    if (step := _STEPS.get(_version(reader))) is None:
        return False
    reader.execute("PRAGMA temp_store = MEMORY")
    for view in step.views:
        reader.execute(view)
    return True


def migrate(writer: sqlite3.Connection, folder: Path) -> None:
    """Each step is one transaction with its version, so a process that is killed leaves one format or the other."""
    while step := _STEPS.get(version := _version(writer)):
        with writer:
            writer.execute("BEGIN IMMEDIATE")
            _refuse_living_runs(writer, folder)
            for change in step.changes:
                writer.execute(change)
            writer.execute(f"PRAGMA user_version = {version + 1}")


def _refuse_living_runs(writer: sqlite3.Connection, folder: Path) -> None:
    """One would go on writing rows of its own format."""
    for number, run_id in writer.execute("SELECT number, id FROM runs WHERE status = 'running'").fetchall():
        if is_alive(folder, number):
            raise StoreError(
                f"run {run_id} of an earlier skill-lens is still going in {folder}; wait for its end"
            )


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])

"""Repairing, pruning and copying a store."""

import os
import sqlite3
import tempfile
from collections.abc import Collection
from contextlib import ExitStack
from math import ceil, inf
from pathlib import Path

from skilllens_records import StoredRun

from ._database import DATABASE, now, prepare_folder
from ._errors import NoRoom, StoreError
from ._journal import KEY_BITS
from ._locks import remove_dead_leases
from ._store import Store

_MEGABYTE = 1_000_000


def repair(store: Store) -> list[StoredRun]:
    """Mark the runs whose process died as interrupted. They can still be resumed."""
    if not any(run.status == "died" for run in store.runs()):
        return []
    with store._database.transaction() as connection:
        dead = [run for run in store.runs() if run.status == "died"]
        connection.executemany(
            "UPDATE runs SET status = 'interrupted', ended_at = ? WHERE id = ?",
            [(now(), run.id) for run in dead],
        )
        remove_dead_leases(store.folder)
    return dead


def prune(
    store: Store, run_ids: Collection[str], *, with_grades: bool = False, dry_run: bool = False
) -> list[str]:
    """Remove runs, with whatever no other run uses, and return their ids.

    A run that holds a person's grade stays, unless `with_grades`. Without room to shrink the file, nothing changes.
    """
    if dry_run:
        return _removable(store, run_ids, with_grades)
    needed = (store.folder / DATABASE).stat().st_size
    try:
        with store._database.transaction() as connection:
            # A living run has chosen recordings to reuse that none of its outcomes names yet.
            if live := next((run for run in store.runs() if run.status == "running"), None):
                raise StoreError(f"run {live.id} is still going; prune when it has ended")
            removed = _removable(store, run_ids, with_grades)
            _remove(store, connection, removed)
            needed = _bytes_in_use(connection)
            _try_for_room(store.folder, needed)
            remove_dead_leases(store.folder)
    except NoRoom as error:
        raise NoRoom(f"nothing was removed: {_room_wanted(store, needed)}") from error
    try:
        store._database.maintain(
            ["PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"]
        )
    except NoRoom as error:
        raise NoRoom(
            f"the runs were removed, but the disk has filled since: {_room_wanted(store, needed)}"
        ) from error
    return removed


def _removable(store: Store, run_ids: Collection[str], with_grades: bool) -> list[str]:
    """A graded trial keeps a run that shows it: one that stays anyway, or else the first."""
    query = (
        "SELECT recording, id FROM "
        "(SELECT recording, run FROM outcomes WHERE recording IN (SELECT recording FROM grades) "
        f"UNION SELECT recording, recording >> {KEY_BITS} FROM grades) JOIN runs ON run = number ORDER BY number"
    )
    showing: dict[int, list[str]] = {}
    for key, run_id in () if with_grades else store._database.rows(query):
        showing.setdefault(key, []).append(run_id)
    asked = set(run_ids)
    spared = {runs[0] for runs in showing.values() if asked.issuperset(runs)}
    return [run_id for run_id in run_ids if run_id not in spared]


def _bytes_in_use(connection: sqlite3.Connection) -> int:
    query = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    return int(connection.execute(query).fetchone()[0])


def _try_for_room(folder: Path, size: int) -> None:
    """VACUUM writes what stays to a temporary file, and then to the log. Only writing shows a quota."""
    block = os.urandom(1 << 16)  # Zeros take no room on a disk that compresses.
    with ExitStack() as files:
        for place in (folder, _sqlite_temp_folder()):
            file = files.enter_context(tempfile.TemporaryFile(dir=place))
            for _ in range(ceil(size / len(block)) + 1):
                file.write(block)
            file.flush()


def _sqlite_temp_folder() -> str:
    places = (os.environ.get("SQLITE_TMPDIR", ""), os.environ.get("TMPDIR", ""), "/var/tmp", "/tmp")
    return next((place for place in places if os.access(place, os.W_OK)), ".")


def _room_wanted(store: Store, size: int) -> str:
    each = ceil(size / _MEGABYTE) + 1
    return (
        f"shrinking the store needs {each:,} MB free in {store.folder} and as much in {_sqlite_temp_folder()} "
        f"({2 * each:,} MB if they share a disk); free that much or keep fewer runs, and prune again"
    )


def _remove(store: Store, connection: sqlite3.Connection, run_ids: Collection[str]) -> None:
    connection.executemany("DELETE FROM runs WHERE id = ?", [(each,) for each in run_ids])
    for table in ("outcomes", "verdicts"):
        connection.execute(f"DELETE FROM {table} WHERE run NOT IN (SELECT number FROM runs)")
    connection.executemany("DELETE FROM recordings WHERE key = ?", _unused_recordings(connection))
    connection.execute("DELETE FROM grades WHERE recording NOT IN (SELECT key FROM recordings)")
    in_use = {*store._unpacker.digests_in_use(), *(run.origin.outline for run in store.runs())}
    unused = {digest for (digest,) in connection.execute("SELECT digest FROM blobs")} - in_use
    connection.executemany("DELETE FROM blobs WHERE digest = ?", [(digest,) for digest in unused])


def _unused_recordings(connection: sqlite3.Connection) -> list[tuple[int]]:
    """A judge's recording stays with the trial that it is about, and may have been made in any later run."""
    about = "skill_name, case_name, runner, arm, repeat_index"
    used = "SELECT recording FROM outcomes WHERE recording NOT NULL"
    # The recording of a case that was renamed still has the name under which it was judged.
    names = (
        f"SELECT recording AS key, {about} FROM outcomes WHERE recording NOT NULL "
        f"UNION ALL SELECT key, {about} FROM recordings WHERE key IN ({used})"
    )
    query = f"SELECT min(key) >> {KEY_BITS}, {about} FROM ({names}) GROUP BY {about}"
    first_run = {tuple(trial): run for run, *trial in connection.execute(query)}
    orphans = connection.execute(
        f"SELECT key, role = 'agent', {about} FROM recordings "
        f"WHERE key >> {KEY_BITS} NOT IN (SELECT number FROM runs) AND key NOT IN ({used})"
    )
    return [
        (key,)
        for key, is_agent, *trial in orphans
        if is_agent or first_run.get(tuple(trial), inf) > key >> KEY_BITS
    ]


def export(store: Store, run_ids: Collection[str], folder: Path) -> Path:
    """Write a store of one file that holds only these runs."""
    with store._database.guarded():
        if os.path.lexists(folder / DATABASE):
            raise StoreError(f"{folder} already holds a store; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            store._database.copy_to(Path(staging, DATABASE))
            with Store(Path(staging)) as copy:
                with copy._database.transaction() as connection:
                    _remove(copy, connection, [run.id for run in copy.runs() if run.id not in run_ids])
                copy._database.maintain(["PRAGMA journal_mode = DELETE", "VACUUM"])
            return Path(staging, DATABASE).rename(folder / DATABASE)


def make_working_copy(store: Store, folder: Path) -> None:
    """Make `folder` a store that holds the same and may be written to, unless it is a store already."""
    if os.path.exists(folder / DATABASE):
        return
    with store._database.guarded():
        prepare_folder(folder.parent)
        with tempfile.TemporaryDirectory(dir=folder.parent) as staging:
            copy = Path(staging, folder.name)
            prepare_folder(copy)
            store._database.copy_to(copy / DATABASE)
            try:
                copy.rename(folder)
            except OSError:
                # Another process may have made it meanwhile.
                if not os.path.exists(folder / DATABASE):
                    raise

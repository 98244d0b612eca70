"""Repairing, pruning and copying a store."""

import os
import sqlite3
import tempfile
from collections.abc import Collection
from pathlib import Path

from skilllens_records import StoredRun

from ._database import DATABASE, StoreError, now
from ._journal import KEY_BITS
from ._store import Store


def repair(store: Store) -> list[StoredRun]:
    """Mark the runs whose process died as interrupted. They can still be resumed."""
    with store._database.transaction() as connection:
        dead = [run for run in store.runs() if run.status == "died"]
        connection.executemany(
            "UPDATE runs SET status = 'interrupted', ended_at = ? WHERE id = ?",
            [(now(), run.id) for run in dead],
        )
    return dead


def prune(store: Store, run_ids: Collection[str]) -> None:
    """Remove runs, with whatever no other run uses."""
    with store._database.transaction() as connection:
        # A living run has chosen recordings to reuse that none of its outcomes names yet.
        if live := next((run for run in store.runs() if run.status == "running"), None):
            raise StoreError(f"run {live.id} is still going; prune when it has ended")
        _remove(store, connection, run_ids)
    store._database.maintain(["VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"])


def _remove(store: Store, connection: sqlite3.Connection, run_ids: Collection[str]) -> None:
    connection.executemany("DELETE FROM runs WHERE id = ?", [(each,) for each in run_ids])
    for table in ("outcomes", "verdicts"):
        connection.execute(f"DELETE FROM {table} WHERE run NOT IN (SELECT number FROM runs)")
    # A judge's recording stays with the trial that it is about, and may have been made in any later run.
    used = "SELECT recording FROM outcomes WHERE recording NOT NULL"
    about = "skill_name, case_name, runner, arm, repeat_index"
    connection.execute(
        f"DELETE FROM recordings WHERE key >> {KEY_BITS} NOT IN (SELECT number FROM runs) AND key NOT IN ({used}) "
        f"AND NOT (is_judge AND ({about}) IN (SELECT {about} FROM outcomes WHERE recording >> {KEY_BITS} <= key >> {KEY_BITS}))"
    )
    connection.execute("DELETE FROM grades WHERE recording NOT IN (SELECT key FROM recordings)")
    unused = {digest for (digest,) in connection.execute("SELECT digest FROM blobs")} - set(
        store._unpacker.digests_in_use()
    )
    connection.executemany("DELETE FROM blobs WHERE digest = ?", [(digest,) for digest in unused])


def export(store: Store, run_ids: Collection[str], folder: Path) -> Path:
    """Write a store of one file that holds only these runs."""
    with store._database.guarded():
        if os.path.lexists(folder / DATABASE):
            raise StoreError(f"{folder} already holds a store; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            store._database.maintain(["VACUUM INTO ?"], str(Path(staging, DATABASE)))
            with Store(Path(staging)) as copy:
                with copy._database.transaction() as connection:
                    _remove(copy, connection, [run.id for run in copy.runs() if run.id not in run_ids])
                copy._database.maintain(["PRAGMA journal_mode = DELETE", "VACUUM"])
            return Path(staging, DATABASE).rename(folder / DATABASE)

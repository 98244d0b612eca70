"""Copying the runs of another store, which may be a stranger's. Nothing that is here already is changed."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath
from typing import Any

from msgspec.structs import replace

from skilllens_records import File, Grade, Origin, Outcome, Recording, Report, SkillSnapshot, StoredRun, Trial

from ._database import now
from ._errors import StoreError
from ._journal import KEY_BITS
from ._packing import NO_SKILL, pack, unpack
from ._store import Store, grade_row

_RUN_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_COUNT = (1 << KEY_BITS) - 1
_COLUMNS = (
    "key, run_id, fingerprint, skills, trial, recording, skill_name, case_name, runner, arm, repeat_index, role, "
    "agent_version, skill_version, requested_model, model, errored, cost_usd, latency_ms"
)


def import_runs(
    store: Store,
    source: Store,
    *,
    reusable: bool = False,
    vet: Callable[[Origin], Origin] = lambda origin: origin,
) -> list[str]:
    """The ids of the runs that were new. All come, or none. One that is still going is left for later.

    Only `reusable` trials can stand in for new ones, since a store can claim anything. `vet` may take more out of an origin.
    """
    if source._database.one("SELECT 1 FROM main.sqlite_master WHERE type IN ('view', 'trigger')"):
        raise StoreError(
            f"{source.folder} holds views or triggers, as no store of ours does; nothing was imported"
        )
    known = {run.id for run in store.runs()}
    runs = [run for run in reversed(source.runs()) if run.id not in known and run.status != "running"]
    if not runs:
        return []
    with store._database.transaction() as connection:
        copying = _Copying(source, connection, reusable)
        fresh = [run for run in runs if copying.add_run(run, vet(run.origin))]
        copying.add_recordings()
        copying.add_results()
    return [run.id for run in fresh]


class _Copying:
    def __init__(self, source: Store, connection: sqlite3.Connection, reusable: bool) -> None:
        self._source, self._connection, self._reusable = source, connection, reusable
        self._settled: dict[str, int] = dict(connection.execute("SELECT id, number FROM runs").fetchall())
        """The runs that were here before. They gain nothing."""
        # A recording outlives its run, and keeps its number.
        of_recordings = connection.execute(
            f"SELECT run_id, min(key) >> {KEY_BITS} FROM recordings GROUP BY run_id"
        )
        self._numbers: dict[str, int] = dict(of_recordings.fetchall()) | self._settled
        self._runs: dict[int, int] = {}
        self._keys: dict[int, int] = {}
        """These two give what a number or a key of the source's is here."""
        self._added: set[int] = set()
        self._blobs: set[str] = set()

    def add_run(self, run: StoredRun, origin: Origin) -> bool:
        if run.id in self._settled:
            return False
        if not _RUN_ID.fullmatch(run.id):
            raise self._refusal(f"a run is named {run.id!r}")
        there, plan, report = self._source._database.one(
            "SELECT number, plan, report FROM runs WHERE id = ?", run.id
        )
        if report is not None:
            self._unpack(report, Report)
        if origin.outline and self._source._database.one(
            "SELECT 1 FROM blobs WHERE digest = ?", origin.outline
        ):
            self._add_blob(origin.outline)
        # `runs repair` writes to a run's folder, and `regrade` reads from where it was started.
        origin = replace(origin, folder="", cwd="", imported=True)
        row = (self._numbers.get(run.id), run.id, plan if self._reusable else "")
        status = "interrupted" if run.status == "died" else run.status
        rest = (status, min(run.started_at, now()), run.ended_at, run.gate_passed, pack(origin), report)
        added = self._connection.execute(f"INSERT INTO runs VALUES ({_places(9)})", (*row, *rest))
        self._runs[there] = self._numbers[run.id] = added.lastrowid or 0
        return True

    def add_recordings(self) -> None:
        rows = self._source._database.rows
        used = {key for run, key in rows("SELECT run, recording FROM outcomes") if run in self._runs}
        for there, run_id in list(rows("SELECT key, run_id FROM recordings")):
            if there >> KEY_BITS not in self._runs and there not in used:
                continue
            key = (self._number_of(run_id) << KEY_BITS) | (there & _COUNT)
            if self._connection.execute("SELECT 1 FROM recordings WHERE key = ?", (key,)).fetchone():
                self._keys[there] = key
            elif run_id not in self._settled:
                self._add_recording(there, key)

    def add_results(self) -> None:
        rows, write = self._source._database.rows, self._connection.execute
        for there, here in self._runs.items():
            for _, *id, key, status, outcome in rows(
                "SELECT * FROM outcomes WHERE run = ? ORDER BY rowid", there
            ):
                if status != "pending":
                    self._unpack(outcome, Outcome)
                write(
                    f"INSERT INTO outcomes VALUES ({_places(9)})",
                    (here, *id, self._keys.get(key), status, outcome),
                )
            for pair, verdict in rows("SELECT pair, verdict FROM verdicts WHERE run = ?", there):
                write("INSERT INTO verdicts VALUES (?, ?, ?)", (here, pair, verdict))
        for key, grade in rows("SELECT recording, grade FROM grades ORDER BY rowid"):
            if self._keys.get(key) in self._added:
                write(
                    "INSERT INTO grades VALUES (?, ?, ?)",
                    grade_row(self._keys[key], self._unpack(grade, Grade)),
                )

    def _number_of(self, run_id: str) -> int:
        """A run that is gone gets a number that no other will."""
        if run_id not in self._numbers:
            query = "INSERT INTO runs (id, plan, status, started_at, origin) VALUES (?, '', '', '', x'')"
            self._numbers[run_id] = self._connection.execute(query, (run_id,)).lastrowid or 0
            self._connection.execute("DELETE FROM runs WHERE id = ?", (run_id,))
        return self._numbers[run_id]

    def _add_recording(self, there: int, key: int) -> None:
        row = self._source._database.one(f"SELECT {_COLUMNS} FROM recordings WHERE key = ?", there)
        _, run_id, fingerprint, skills, trial, recording, *rest = row
        left = self._unpack(recording, Recording)
        self._add_files([*(self._unpack(trial, Trial).workspace or ()), *left.files, *left.repository])
        for digest in set(str(skills).split()) - {NO_SKILL} - self._blobs:
            self._add_files(self._unpack(self._add_blob(digest), SkillSnapshot).files)
        values = (key, run_id, fingerprint if self._reusable else b"", skills, trial, recording, *rest)
        self._connection.execute(
            f"INSERT INTO recordings ({_COLUMNS}) VALUES ({_places(len(values))})", values
        )
        self._keys[there] = key
        self._added.add(key)

    def _add_files(self, files: Iterable[File]) -> None:
        """`regrade` and `runs export` write them out under their paths."""
        for file in files:
            path = PurePosixPath(file.path)
            if path.is_absolute() or ".." in path.parts or "\0" in file.path:
                raise self._refusal(f"a trial has the file {file.path!r}, which leads out of its folder")
            if file.digest and file.digest not in self._blobs:
                self._add_blob(file.digest)

    def _add_blob(self, digest: str) -> bytes:
        with self._source._database.guarded():
            content = self._source._unpacker.blob(digest)
        self._connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, content))
        self._blobs.add(digest)
        return content

    def _unpack(self, packed: bytes, kind: type[Any]) -> Any:
        """A record that cannot be read would break every later command here."""
        with self._source._database.guarded():
            return unpack(packed, kind)

    def _refusal(self, problem: str) -> StoreError:
        return StoreError(f"{self._source.folder} is no sound store: {problem}; nothing was imported from it")


def _places(count: int) -> str:
    return ", ".join("?" * count)

"""A folder of runs: starting one, and reading them."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from skilllens_records import (
    CaseHistory,
    Entry,
    Grade,
    Limits,
    Observation,
    Origin,
    Outcome,
    Recording,
    Report,
    StoredRun,
    Trial,
    TrialId,
    VersionHistory,
)

from ._database import DATABASE, Database, now
from ._errors import StoreError
from ._journal import KEY_BITS, Journal
from ._locks import Lease, is_alive, try_lease
from ._packing import Unpacker, pack, unpack

T = TypeVar("T")

_ENTRY = "key, run_id, r.skill_name, r.case_name, r.runner, r.arm, r.repeat_index, errored, agent_version, cost_usd"
_OF_RUN = f"key BETWEEN ?1 << {KEY_BITS} AND ((?1 + 1) << {KEY_BITS}) - 1"
_RUN = "number, id, status, started_at, ended_at, origin, (SELECT count(*) FROM outcomes WHERE run = number), gate_passed"
# An imported run may be older than its number says.
_NEWEST_FIRST = "ORDER BY started_at DESC, number DESC"
_RECENT_RECORDINGS = 5_000


class Store:
    """A context manager. Any number of processes may have one folder open, and reading changes no byte of it."""

    def __init__(self, folder: str | os.PathLike[str], *, create: bool = False) -> None:
        self.folder = Path(folder)
        self._database = Database(self.folder, create=create)
        self._unpacker = Unpacker(self._database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    @property
    def is_export(self) -> bool:
        """It was written by `export`, and refuses every write."""
        return self._database.is_export

    @property
    def is_scratch_space(self) -> bool:
        """Whether a write would succeed, and stay out of git."""
        paths = (self.folder, self.folder / DATABASE, self.folder / ".gitignore")
        return not self.is_export and all(os.access(path, os.W_OK) for path in paths)

    def begin(self, run_id: str, plan: str, origin: Origin, outline: object = None) -> Journal:
        """Start a run. Runs of the same trials have the same `plan`. `outline` is a record of what it sets out to do."""
        with self._database.transaction() as connection:
            if outline is not None:
                packed = pack(outline)
                origin = replace(origin, outline=hashlib.sha256(packed).hexdigest())
                connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (origin.outline, packed))
            query = "INSERT INTO runs (id, plan, status, started_at, origin) VALUES (?, ?, 'running', ?, ?)"
            number = connection.execute(query, (run_id, plan, now(), pack(origin))).lastrowid or 0
            lease = Lease(self.folder, number)
        return Journal(self._database, number, run_id, lease)

    def resume(self, plan: str, formerly: str | None = None) -> Journal | None:
        """Take over the latest unfinished run of a plan or, without one, its latest finished run.

        `formerly` is what an earlier version called the plan.
        """
        query = "SELECT number, id FROM runs WHERE plan IN (?, ?) ORDER BY status = 'complete', number DESC"
        with self._database.transaction() as connection:
            for number, run_id in connection.execute(query, (plan, formerly)).fetchall():
                if not (lease := try_lease(self.folder, number)):
                    raise StoreError(f"run {run_id} is still going in another process")
                connection.execute(
                    "UPDATE runs SET status = 'running', report = NULL, gate_passed = NULL WHERE number = ?",
                    (number,),
                )
                return Journal(self._database, number, run_id, lease)
        return None

    def runs(self) -> list[StoredRun]:
        """Newest first."""
        return [
            self._stored_run(*row) for row in self._database.rows(f"SELECT {_RUN} FROM runs {_NEWEST_FIRST}")
        ]

    def reports(self) -> dict[str, Report]:
        """Of every run that has ended, by its id, and without the outcomes."""
        with self._database.guarded():
            rows = self._database.rows("SELECT id, report FROM runs WHERE report NOT NULL")
            return {run_id: unpack(packed, Report) for run_id, packed in rows}

    def case_histories(self) -> list[CaseHistory]:
        """A recording counts once, under its latest score."""
        scored = (
            "SELECT o.skill_name, o.case_name, o.runner, skill_version, model, cost_usd, max(run), status = 'passed' AS passed "
            "FROM outcomes o JOIN recordings ON key = o.recording "
            "WHERE o.arm = 'candidate' AND status IN ('passed', 'failed') GROUP BY key"
        )
        alike = (
            "SELECT skill_name, case_name, runner, count(*) AS n, sum(passed) AS passes, sum(cost_usd) AS cost, "
            f"count(cost_usd) AS priced FROM ({scored}) GROUP BY 1, 2, 3, skill_version, model"
        )
        query = (
            "SELECT skill_name, case_name, runner, sum(n), sum(n * (n > 1)), sum(min(passes, n - passes)), "
            f"sum(cost) / sum(priced) FROM ({alike}) GROUP BY 1, 2, 3"
        )
        return [CaseHistory(*row) for row in self._database.rows(query)]

    def version_histories(self, skill_names: Iterable[str]) -> list[VersionHistory]:
        """A recording counts once, under a person's latest verdict or else its latest score."""
        graded = "SELECT recording, verdict, max(rowid) FROM grades WHERE verdict != '' GROUP BY recording"
        scored = (
            "SELECT o.skill_name, skill_version, r.runner, model, requested_model, r.arm, key, max(run) AS run, "
            "coalesce(verdict = 'pass', status = 'passed') AS passed "
            f"FROM outcomes o JOIN recordings r ON key = o.recording LEFT JOIN ({graded}) g ON g.recording = key "
            "WHERE o.skill_name IN (SELECT value FROM json_each(?)) AND o.arm IN ('candidate', 'baseline') "
            "AND NOT errored AND (verdict NOT NULL OR status IN ('passed', 'failed')) GROUP BY key"
        )
        # The run that made a recording may have been pruned.
        date = "coalesce(maker.started_at, scorer.started_at)"
        query = (
            "SELECT skill_name, skill_version, runner, model, count(*), sum(passed), sum(arm = 'baseline'), "
            f"min({date}), max({date}) FROM ({scored}) JOIN runs scorer ON scorer.number = run "
            f"LEFT JOIN runs maker ON maker.number = key >> {KEY_BITS} "
            "GROUP BY 1, 2, 3, 4, CASE model WHEN '' THEN requested_model END"
        )
        return [VersionHistory(*row) for row in self._database.rows(query, json.dumps(list(skill_names)))]

    def run(self, name: str | None = None) -> StoredRun:
        """The run whose id is, starts with or ends with `name`. By default the latest that was not for a draft."""
        wanted = "" if name in (None, "latest") else name or "?"
        matches = "?1 IN (substr(id, 1, length(?1)), substr(id, -length(?1)))"
        only_drafted = (
            f"SELECT role = 'author' FROM recordings WHERE key BETWEEN number << {KEY_BITS} "
            f"AND ((number + 1) << {KEY_BITS}) - 1 LIMIT 1"
        )
        is_meant = f"{matches} AND (?1 != '' OR ({only_drafted}) IS NOT 1)"
        query = f"SELECT {_RUN} FROM runs WHERE {is_meant} {_NEWEST_FIRST} LIMIT 2"
        found = list(self._database.rows(query, wanted))
        if not found or (wanted and len(found) > 1):
            problem = (
                f"{'several runs match' if found else 'no run matches'} {name!r}"
                if wanted
                else "there is no run"
            )
            raise StoreError(f"{problem} in {self.folder}; see `skill-lens runs list`")
        return self._stored_run(*found[0])

    def outline(self, run: StoredRun, kind: type[T]) -> T | None:
        """What the run set out to do, if it said."""
        digest = run.origin.outline
        with self._database.guarded():
            # An earlier version knows no outlines, and prunes them.
            is_kept = self._database.one("SELECT 1 FROM blobs WHERE digest = ?", digest)
            return unpack(self._unpacker.blob(digest), kind) if is_kept else None

    def matching(self, fingerprint: bytes, repeat_index: int) -> list[Entry]:
        """The recordings that could stand for a trial, newest first."""
        where = "fingerprint = ? AND repeat_index = ? AND NOT errored ORDER BY key DESC"
        return self._entries(f"recordings r WHERE {where}", fingerprint, repeat_index)

    def attempts(self, fingerprint: bytes) -> list[Entry]:
        """The recordings of every repetition of a trial, errored ones too, newest first."""
        return self._entries("recordings r WHERE fingerprint = ? ORDER BY key DESC", fingerprint)

    def uses(self, skill_name: str, *, since: int) -> Iterator[tuple[str, TrialId, int]]:
        """Where a skill's recordings were reused, from the run that made the key `since`: run, trial and key."""
        query = (
            "SELECT id, skill_name, case_name, runner, arm, repeat_index, recording FROM runs CROSS JOIN outcomes "
            f"ON run = number AND skill_name = ? WHERE number >= ? AND recording >> {KEY_BITS} != number"
        )
        for run_id, *id, key in self._database.rows(query, skill_name, since >> KEY_BITS):
            yield run_id, TrialId(*id), key

    def limits_used(self) -> Iterator[tuple[TrialId, bool, Limits]]:
        """Of each distinct trial, and of a judge once a run: which trial, whether it is a judge's, and its limits."""
        query = (
            "SELECT skill_name, case_name, runner, role != 'agent', trial FROM recordings WHERE key IN (SELECT max(key) "
            "FROM recordings GROUP BY CASE WHEN role != 'agent' THEN run_id ELSE hex(fingerprint) || case_name END)"
        )
        with self._database.guarded():
            for *id, is_judge, packed in self._database.rows(query):
                yield TrialId(*id), bool(is_judge), unpack(packed, Trial).limits

    def latest(self) -> dict[TrialId, Entry]:
        """The newest sound recording of each arm of each case, under the id of its first repetition."""
        newest = (
            "SELECT max(key) FROM recordings WHERE role = 'agent' AND NOT errored "
            "GROUP BY skill_name, case_name, runner, arm"
        )
        return {
            replace(each.id, repeat_index=0): each
            for each in self._entries(f"recordings r WHERE key IN ({newest})")
        }

    def paid_for(self, run_id: str, *, questions: bool = False) -> list[Entry]:
        """The recordings that a run made itself, of agents or of `questions`. Oldest first, errored ones too."""
        return self._entries(
            f"recordings r WHERE {_OF_RUN} AND (role != 'agent') = ?2 ORDER BY key",
            self._number(run_id),
            questions,
        )

    def trials(self, run_id: str) -> dict[TrialId, Entry]:
        """The recording behind each trial of a run, its own or reused, scored or not."""
        query = (
            f"SELECT o.skill_name, o.case_name, o.runner, o.arm, o.repeat_index, {_ENTRY} "
            "FROM outcomes o JOIN recordings r ON key = o.recording WHERE run = ?"
        )
        scored = {
            TrialId(*row[:5]): _entry(row[5:]) for row in self._database.rows(query, self._number(run_id))
        }
        return scored | {
            entry.id: entry for entry in self.paid_for(run_id) if not (entry.errored and entry.id in scored)
        }

    def recording(self, key: int, *, contents: bool = True) -> Recording:
        """Without `contents`, its files are only listed."""
        with self._database.guarded():
            return self._unpacker.recording(*self._row("recording", key), contents=contents)

    def trial(self, key: int, *, contents: bool = True) -> Trial:
        with self._database.guarded():
            role, *packed = self._row("role, trial, skills", key)
            return replace(self._unpacker.trial(*packed, contents=contents), role=role)

    def outcomes(self, run_id: str) -> list[Outcome]:
        with self._database.guarded():
            rows = self._database.rows(
                "SELECT outcome FROM outcomes WHERE run = ? AND status != 'pending' ORDER BY rowid",
                self._number(run_id),
            )
            return [unpack(packed, Outcome) for (packed,) in rows]

    def report(self, run_id: str) -> Report | None:
        """The report that the run ended with; `None` if it has not ended."""
        (packed,) = self._database.one("SELECT report FROM runs WHERE number = ?", self._number(run_id))
        if packed is None:
            return None
        with self._database.guarded():
            report = unpack(packed, Report)
        cases = {
            name: rank
            for rank, name in enumerate(dict.fromkeys((c.skill_name, c.case_name) for c in report.cases))
        }
        runners = {
            name: rank for rank, name in enumerate(dict.fromkeys(case.runner for case in report.cases))
        }
        unrun = {trial.id for trial in report.not_run}
        outcomes = sorted(
            (outcome for outcome in self.outcomes(run_id) if outcome.id not in unrun),
            key=lambda o: (
                cases.get((o.skill_name, o.case_name), len(cases)),
                o.arm == "baseline",
                runners.get(o.runner, 0),
                o.repeat_index,
            ),
        )
        return replace(report, outcomes=tuple(outcomes))

    def grade(self, key: int, grade: Grade) -> None:
        """Keep a person's verdict beside the machine's, and beside earlier ones."""
        with self._database.transaction() as connection:
            connection.execute("INSERT INTO grades VALUES (?, ?, ?)", grade_row(key, grade))

    def grades(self, run_id: str) -> list[Grade]:
        """Oldest first."""
        keys = {entry.key for entry in self.trials(run_id).values()}
        with self._database.guarded():
            rows = self._database.rows("SELECT recording, grade FROM grades ORDER BY rowid")
            return [unpack(packed, Grade) for key, packed in rows if key in keys]

    def latest_grades(self) -> list[tuple[Grade, int, str, Outcome]]:
        """The latest on each trial or statement, with its recording's key, and the latest run and outcome that it fits."""
        query = (
            "SELECT grade, g.recording, id, outcome FROM outcomes o JOIN grades g ON g.recording = o.recording "
            "JOIN runs ON number = run WHERE o.status != 'pending' ORDER BY g.rowid, run"
        )
        latest = {}
        with self._database.guarded():
            for packed_grade, key, run_id, packed_outcome in self._database.rows(query):
                grade, outcome = unpack(packed_grade, Grade), unpack(packed_outcome, Outcome)
                checks = ((check.id, check.text) for score in outcome.scores for check in score.checks)
                if not grade.line or (grade.line, grade.statement) in checks:
                    latest[key, grade.line, grade.statement] = (grade, key, run_id, outcome)
        return list(latest.values())

    def observations(self, skill_name: str) -> list[Observation]:
        """Each distinct candidate trial of a skill that has a verdict, oldest first."""
        graded = dict(
            self._database.rows("SELECT recording, verdict FROM grades WHERE verdict != '' ORDER BY rowid")
        )
        query = (
            "SELECT key, status, o.case_name, skill_version, r.runner, model, requested_model FROM outcomes o JOIN recordings r "
            "ON key = o.recording WHERE o.skill_name = ? AND o.arm = 'candidate' AND NOT errored ORDER BY key, run"
        )
        found: dict[int, Observation] = {}
        for key, status, case, version, runner, model, requested in self._database.rows(query, skill_name):
            verdict: Any = graded.get(key) or {"passed": "pass", "failed": "fail"}.get(status)
            if verdict:
                found[key] = Observation(case, version, runner, model, requested, verdict)
        return list(found.values())

    def averages(
        self, role: str, names: tuple[str, str], requested_model: str
    ) -> Iterator[tuple[str, str, str, float | None, float]]:
        """From recent trials of an agent under its present or its own name: skill, case, arm, mean cost and milliseconds."""
        recent = f"(SELECT * FROM recordings ORDER BY key DESC LIMIT {_RECENT_RECORDINGS})"
        # A question is filed under the runner of the trial that it is about.
        query = (
            f"SELECT skill_name, case_name, arm, avg(cost_usd), avg(latency_ms) FROM {recent} "
            "WHERE role = ? AND requested_model = ? AND NOT errored "
            "AND (role != 'agent' OR runner IN (?, ?) OR instr(runner, ?) = 1) GROUP BY 1, 2, 3"
        )
        return self._database.rows(query, role, requested_model, *names, f"{names[1]}@")

    def verdicts(self, pair: str, *, apart_from: str = "") -> list[str]:
        """What other runs concluded about a pair, oldest first."""
        query = (
            "SELECT verdict FROM verdicts JOIN runs ON run = number WHERE pair = ? AND id != ? ORDER BY run"
        )
        return [verdict for (verdict,) in self._database.rows(query, pair, apart_from)]

    def _number(self, run_id: str) -> int:
        if not (row := self._database.one("SELECT number FROM runs WHERE id = ?", run_id)):
            raise StoreError(f"no run matches {run_id!r} in {self.folder}")
        return int(row[0])

    def _row(self, columns: str, key: int) -> Any:
        if not (row := self._database.one(f"SELECT {columns} FROM recordings WHERE key = ?", key)):
            raise StoreError(f"a recording is no longer in {self.folder}")
        return row

    def _entries(self, source: str, *values: Any) -> list[Entry]:
        return [_entry(row) for row in self._database.rows(f"SELECT {_ENTRY} FROM {source}", *values)]

    def _stored_run(
        self,
        number: int,
        id: str,
        status: Any,
        started: str,
        ended: str | None,
        origin: bytes,
        trials: int,
        passed: int | None,
    ) -> StoredRun:
        with self._database.guarded():
            if status == "running" and not is_alive(self.folder, number):
                # It may have ended since its row was read.
                query = "SELECT status, ended_at, gate_passed FROM runs WHERE number = ?"
                status, ended, passed = self._database.one(query, number) or (status, ended, passed)
                status = "died" if status == "running" else status
            gate = None if passed is None else bool(passed)
            return StoredRun(
                id=id,
                status=status,
                started_at=started,
                ended_at=ended,
                origin=unpack(origin, Origin),
                trials=trials,
                gate_passed=gate,
            )


def grade_row(key: int, grade: Grade) -> tuple[int, str, bytes]:
    """A grade of one statement is no verdict on its trial."""
    return key, "" if grade.line else grade.verdict, pack(grade)


def _entry(row: Any) -> Entry:
    return Entry(row[0], row[1], TrialId(*row[2:7]), bool(row[7]), row[8], row[9] or 0.0)

"""Writing one run as it goes."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import astuple, replace

from skilllens_records import Outcome, Recording, Report, RunnerSettings, SkillSnapshot, Trial, TrialId

from ._database import Database, now
from ._locks import Lease
from ._packing import NO_SKILL, Blobs, pack, set_aside, set_skill_aside

KEY_BITS = 32


class Journal:
    """Entries are held until `commit`, which writes all of them or none. The run is ours until `close`."""

    def __init__(self, database: Database, number: int, run_id: str, lease: Lease) -> None:
        self.run_id = run_id
        self._database, self._number, self._lease = database, number, lease
        first = number << KEY_BITS
        (last,) = database.one(
            "SELECT max(key) FROM recordings WHERE key BETWEEN ? AND ?", first, first + (1 << KEY_BITS) - 1
        )
        self._last_key: int = last or first
        self._skills: dict[tuple[Any, ...], str] = {}
        self._blobs = Blobs()
        self._recordings: list[tuple[Any, ...]] = []
        self._outcomes: list[tuple[Any, ...]] = []
        self._discarded: list[tuple[int]] = []

    @property
    def pending(self) -> int:
        return len(self._recordings) + len(self._outcomes)

    @property
    def pending_bytes(self) -> int:
        """Of the files that are held."""
        return self._blobs.size

    def record(self, trial: Trial, recording: Recording, fingerprint: bytes, agent_version: str = "") -> int:
        """Add a recording, and return its key."""
        self._last_key += 1
        if trial.container:
            trial = replace(trial, container=replace(trial.container, context=(), checks=()))
        seeds = trial.workspace and set_aside(trial.workspace, self._blobs)
        runner, user_runner = (
            _without_address(trial.runner),
            trial.user_runner and _without_address(trial.user_runner),
        )
        files, repository = (set_aside(each, self._blobs) for each in (recording.files, recording.repository))
        self._recordings.append(
            (
                self._last_key,
                self.run_id,
                *astuple(trial.id),
                trial.role,
                fingerprint,
                agent_version,
                trial.skill.digest if trial.skill else "",
                runner.model,
                recording.model,
                0 if recording.fault is None else 1,
                None if recording.usage.cost_usd is None else recording.usage.known_usd,
                recording.latency_ms,
                " ".join(map(self._skill, (trial.skill, *trial.rivals))),
                pack(
                    replace(
                        trial,
                        skill=None,
                        rivals=(),
                        workspace=seeds,
                        hidden=(),
                        runner=runner,
                        user_runner=user_runner,
                    )
                ),
                pack(replace(recording, files=files, repository=repository, workspace=None)),
            )
        )
        return self._last_key

    def adopt(self, keys: Mapping[TrialId, int]) -> None:
        """Commit now that these recordings of other runs stand for trials of this one, scored or not."""
        with self._database.transaction() as connection:
            rows = [(self._number, *astuple(id), key) for id, key in keys.items()]
            connection.executemany(
                "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, ?, 'pending', x'')", rows
            )

    def discard(self, keys: Iterable[int]) -> None:
        """Keep these recordings from being used again."""
        self._discarded += ((key,) for key in keys)

    def score(self, outcome: Outcome, recording: int | None, *, graded: bool = True) -> None:
        """Add an outcome, in place of any that this trial had in this run."""
        status = "ungraded" if outcome.status == "passed" and not graded else outcome.status
        self._outcomes.append((self._number, *astuple(outcome.id), recording, status, pack(outcome)))

    def commit(self) -> None:
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO blobs VALUES (?, ?)", self._blobs.contents.items())
            connection.executemany(f"INSERT INTO recordings VALUES ({', '.join('?' * 19)})", self._recordings)
            connection.executemany(
                f"INSERT OR REPLACE INTO outcomes VALUES ({', '.join('?' * 9)})", self._outcomes
            )
            connection.executemany("UPDATE recordings SET errored = 1 WHERE key = ?", self._discarded)
        self._blobs, self._recordings, self._outcomes, self._discarded = Blobs(), [], [], []

    def finish(self, report: Report, verdicts: Mapping[str, str] | None = None) -> None:
        """End the run. `verdicts` are its fresh comparisons, by a name for the pair that was compared."""
        self.commit()
        unfinished = report.not_run or any(outcome.status == "errored" for outcome in report.outcomes)
        status = "interrupted" if report.partial else "incomplete" if unfinished else "complete"
        with self._database.transaction() as connection:
            connection.execute(
                "UPDATE runs SET status = ?, ended_at = ?, gate_passed = ?, report = ? WHERE number = ?",
                (
                    status,
                    now(),
                    report.gate.passed if report.gate.applies else None,
                    pack(replace(report, outcomes=())),
                    self._number,
                ),
            )
            rows = [(self._number, *each) for each in (verdicts or {}).items()]
            connection.executemany("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        self._lease.release()

    def _skill(self, skill: SkillSnapshot | None) -> str:
        if skill is None:
            return NO_SKILL
        # The digest is of the files' contents alone.
        name = (skill.name, skill.digest, *(file.mode for file in skill.files))
        if name not in self._skills:
            self._skills[name] = set_skill_aside(skill, self._blobs)
        return self._skills[name]


def _without_address(runner: RunnerSettings) -> RunnerSettings:
    """A URL may hold a secret, or name a private host."""
    return replace(runner, base_url="", endpoint="")

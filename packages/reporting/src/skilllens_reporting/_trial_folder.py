"""One trial as a folder that people, and skillmaker, can read."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from skilllens_records import Exchange, Grade, Outcome, Recording, Trial

from ._excerpt import causes
from ._writing import whole, write_files, write_json, write_text

_CREDENTIALS = (
    *(".credentials.json", "auth.json", "*_token*"),
    *(".env", ".env.*", ".npmrc", ".netrc", ".pypirc", ".git-credentials"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"),
)


class TrialFolder:
    """Written as the trial goes, so that a process that dies leaves what it had."""

    def __init__(self, path: Path, trial: Trial) -> None:
        self.path, self._trial = path, trial
        self.run: dict[str, Any] = {
            "schemaVersion": 1,
            "id": path.name,
            "bundle": trial.id.skill_name,
            "kind": "eval",
            "fixtureCase": trial.id.case_name,
            "skillVersionHash": trial.skill.digest if trial.skill else None,
            "skillInstalled": trial.skill is not None,
            "provider": trial.id.runner,
            "model": "",
            "startedAt": _now(),
            "status": "running",
            "actor": {"kind": "process", "name": "skill-lens"},
        }
        """The content of `run.json`."""
        (path / "artifacts").mkdir(parents=True)
        (path / "transcript.jsonl").touch()
        self._save()

    def append(self, exchange: Exchange) -> None:
        with (self.path / "transcript.jsonl").open("ab") as transcript:
            transcript.write(msgspec.json.encode(exchange) + b"\n")

    def record(self, recording: Recording) -> None:
        """Write what happened. The recording's exchanges have been appended already."""
        if not recording.exchanges:
            for event in (event for session in recording.sessions for event in session.events):
                self.append(Exchange(t=_now(), dir="synthetic", message=event))
        write_text(self.path / "response.md", recording.output)
        if recording.git_changes:
            write_text(self.path / "changes.diff", recording.git_changes)
        if problem := recording.fault or recording.stop:
            write_text(self.path / "stderr.txt", f"{problem.message}\n{recording.stderr}")
        triggered = [session.skill_triggered for session in recording.sessions]
        forced = self._trial.mode == "loaded" and self._trial.skill is not None and not recording.fault
        self.run |= self._write_artifacts(recording) | {
            "endedAt": _now(),
            "status": "infra-error" if recording.fault else "failed" if recording.stop else "completed",
            "model": recording.model,
            "modelResolved": bool(recording.model),
            "skillInvoked": forced or (None if not triggered or None in triggered else any(triggered)),
        }
        self._save()

    def abandon(self, reason: str) -> None:
        self.run |= {"endedAt": _now(), "status": "infra-error", "errorMessage": reason}
        self._save()

    def grade(self, outcome: Outcome, ungraded: Sequence[str] = ()) -> None:
        checks = [check for score in outcome.scores for check in score.checks]
        is_empty = bool(ungraded) and outcome.status == "passed" and not checks
        self.run |= {
            "outcome": "ungraded" if is_empty else outcome.status,
            "checks": msgspec.to_builtins(checks),
            "ungraded": list(ungraded),
            "errorMessage": "; ".join(causes(outcome)) or None,
        }
        self._save()

    def _write_artifacts(self, recording: Recording) -> dict[str, list[str]]:
        present = {file.path for file in recording.files}
        skipped = [seed.path for seed in self._trial.workspace or () if seed.path not in present]
        redacted, kept = [], []
        for file in recording.produced:
            if looks_like_credentials(file.path):
                redacted.append(file.path)
            elif file.content is None:
                skipped.append(file.path)
            else:
                kept.append(file)
        with whole(self.path / "artifacts") as staged:
            staged.mkdir()
            write_files(staged, kept)
        return {
            "artifacts": [file.path for file in kept],
            "artifactsSkipped": skipped,
            "artifactsRedacted": redacted,
        }

    def _save(self) -> None:
        write_json(self.path / "run.json", self.run)


def looks_like_credentials(path: str) -> bool:
    return any(fnmatchcase(PurePosixPath(path).name.lower(), pattern) for pattern in _CREDENTIALS)


def keep_version(trial: Trial, versions: Path) -> bool:
    """Copy the trial's skill to a folder named by its hash. False if that version was there already."""
    if not trial.skill or (folder := versions / trial.skill.digest.removeprefix("sha256:")).exists():
        return False
    with whole(folder) as staged:
        write_files(staged, trial.skill.files)
    return True


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def add_grade(folder: Path, run_id: str, grade: Grade) -> None:
    """Write a person's verdict where skillmaker keeps one. An earlier verdict gets a number."""
    path = folder / "grades" / "human" / "grade.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    content = {
        "schemaVersion": 1,
        "runId": run_id,
        "grader": "human",
        "verdict": grade.verdict,
        "notes": grade.notes,
        "gradedAt": grade.graded_at,
        "actor": {"kind": "user", "name": grade.actor},
    }
    with whole(path) as staged:
        write_json(staged, content)
        # Only now, so that a full disk leaves the earlier verdict where it was.
        if path.exists():
            path.rename(path.with_name(f"grade.{len(list(path.parent.glob('grade*.json')))}.json"))


def close_abandoned(folder: Path) -> None:
    """End the `run.json` of a trial whose process died, by what its transcript shows."""
    run = json.loads((folder / "run.json").read_bytes())
    if run["status"] != "running":
        return
    exchanges = []
    for line in (folder / "transcript.jsonl").read_bytes().splitlines():
        with suppress(msgspec.DecodeError):
            exchanges.append(msgspec.json.decode(line, type=Exchange))
    results = [
        each.message.get("result")
        for each in exchanges
        if each.dir == "recv" and isinstance(each.message, dict)
    ]
    finished = any(isinstance(result, dict) and result.get("stopReason") == "end_turn" for result in results)
    ending = {
        "status": "completed" if finished else "failed",
        "endedAt": exchanges[-1].t if exchanges else run["startedAt"],
    }
    write_json(folder / "run.json", run | ending | {"repaired": {"at": _now(), "reason": "its process died"}})

"""One trial as a folder, written while it runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skilllens_engine import Plan, Sink
from skilllens_records import Exchange, Outcome, Recording, Trial
from skilllens_reporting._internal import TrialFolder, keep_version
from skilllens_schema import UserError


class TrialCapture(Sink):
    """Hears the run of one trial. A failure to write is kept in `failure`."""

    def __init__(self, path: Path, bundle: Path | None) -> None:
        self._path, self._bundle = path, bundle
        self._new_version = False
        self.failure: OSError | None = None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A full disk must not end a trial that is being paid for: the store may still have room."""
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error

    def started(self, plan: Plan) -> None:
        self._ungraded = plan.facts.ungraded
        trial = plan.contents.fill(plan.subjects[0].candidate)
        try:
            self.folder = TrialFolder(self._path, trial)
            if self._bundle:
                self._new_version = keep_version(trial, self._bundle / ".skillmaker" / "versions")
        except OSError as error:
            raise UserError(f"{error.filename or self._path} cannot be written: {error.strerror}") from error

    def heard(self, trial: Trial, exchange: Exchange) -> None:
        with self.writing():
            self.folder.append(exchange)

    def recorded(self, trial: Trial, recording: Recording) -> None:
        with self.writing():
            self.folder.record(recording)

    def scored(self, outcome: Outcome) -> None:
        with self.writing():
            self.folder.grade(outcome, self._ungraded)

    def result(self) -> dict[str, object]:
        run, path = self.folder.run, os.path.abspath(self.folder.path)
        return run | {
            "runId": run["id"],
            "autoRecordedVersion": self._new_version,
            "responsePath": f"{path}/response.md",
            "folder": path,
        }

    def summary(self) -> str:
        run, words = self.folder.run, {True: "yes", False: "no", None: "unknown"}
        passed = sum(check["passed"] for check in run["checks"])
        no_checks = "not graded: no judge is set" if run["outcome"] == "ungraded" else "none were decided"
        rows = [
            ("Status", run["status"]),
            ("Checks", f"{passed} of {len(run['checks'])} passed" if run["checks"] else no_checks),
            *([("Problem", run["errorMessage"])] if run["errorMessage"] else []),
            *(("Ungraded", statement) for statement in run["ungraded"]),
            ("Skill version", run["skillVersionHash"] or "none"),
            ("Model", run["model"] or "unresolved"),
            ("Skill installed", words[run["skillInstalled"]]),
            ("Skill invoked", words[run["skillInvoked"]]),
            ("Artifacts", ", ".join(run["artifacts"]) or "none"),
            ("Response", self.folder.path / "response.md"),
            ("Folder", self.folder.path),
        ]
        return "\n".join(f"{label + ':':17}{value}" for label, value in rows)

"""A benchmark as a numbered folder."""

import codecs
import os
from pathlib import Path
from typing import Any

import msgspec

from skilllens_engine import BenchmarkResult, Plan, Sink
from skilllens_records import Benchmark
from skilllens_reporting._internal import IterationFolder
from skilllens_schema import Suite, UserError

_MAX_FEEDBACK_BYTES = 5_000_000


class BenchmarkFolder(Sink):
    """Takes its number when the run starts, so only once nothing but a request can still fail."""

    def __init__(self, workspace: Path, feedback: bytes | None) -> None:
        self._workspace, self._feedback = workspace, feedback

    @property
    def path(self) -> Path:
        return self._folder.path

    def started(self, plan: Plan) -> None:
        try:
            self._folder = IterationFolder(self._workspace)
            self._folder.write_feedback(self._feedback, [subject.case.slug for subject in plan.subjects])
        except OSError as error:
            raise UserError(f"{self._workspace} cannot be written: {error.strerror}") from error

    def write(self, result: BenchmarkResult) -> tuple[Benchmark, Any] | None:
        """Write all that there is. If that is a whole benchmark, give it, with the content of its file."""
        benchmark, arms = result.benchmark(self._folder.number), list(result.arms())
        try:
            self._folder.write_arms(arms)
            return (benchmark, self._folder.write_benchmark(benchmark, arms)) if benchmark else None
        except OSError as error:
            raise UserError(f"{error.filename or self.path} cannot be written: {error.strerror}") from error


def benchmark_workspace(suite: Suite, given: Path | None, baseline: Path | None) -> Path:
    """The folder that holds the iterations. Raises `UserError` if it cannot serve."""
    if len(suite.skills) != 1:
        found = ", ".join(each.skill.name for each in suite.skills) or "none"
        raise UserError(f"--skill-path takes one skill; found: {found}")
    skill = suite.skills[0].skill
    beside = Path(os.path.abspath(skill.bundle or skill.folder)).parent
    workspace = given or beside / f"{skill.name.replace(os.sep, '-')}-workspace"
    existing = next(each for each in (workspace, *workspace.absolute().parents) if os.path.lexists(each))
    if not os.path.isdir(existing) or not os.access(existing, os.R_OK | os.W_OK | os.X_OK):
        raise UserError(f"the workspace {workspace} cannot be written: {existing} is not a writable folder")
    old = baseline and (baseline.parent if baseline.name == "SKILL.md" else baseline).resolve()
    real, own = workspace.resolve(), skill.folder.resolve()
    if real == own or (old and old != own and os.path.exists(old / "SKILL.md") and real.is_relative_to(old)):
        raise UserError(f"the workspace {workspace} would become part of a skill; choose another --workspace")
    return workspace


def read_feedback(path: Path) -> bytes:
    """A person's notes, which must be JSON. Raises `UserError`."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FEEDBACK_BYTES + 1)
        if len(content) > _MAX_FEEDBACK_BYTES:
            raise UserError(
                f"--feedback {path} is larger than the limit of {_MAX_FEEDBACK_BYTES // 10**6} MB"
            )
        content = content.removeprefix(codecs.BOM_UTF8)
        msgspec.json.decode(content)
    except OSError as error:
        raise UserError(f"--feedback {path} cannot be read: {error.strerror}") from error
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"--feedback {path} is not JSON: {error}") from error
    return content

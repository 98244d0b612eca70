"""Measuring one piece of work with both commands."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from support.model import ScriptedModel
from support.project import Project

_STOPWATCH = Path(__file__).with_name("stopwatch.py")


class Metric(Enum):
    WALL = "wall s"
    CPU = "CPU s"
    CPU_PER_CASE = "CPU ms a case"
    RSS = "peak RSS MB"


class WorkNotDone(Exception):
    """A run that skipped its work is fast, so it must give no figure."""


@dataclass(frozen=True)
class Run:
    stdout: str
    cost: dict[Metric, float]


@dataclass(frozen=True)
class Benchmark:
    work: str
    measure: Callable[[Project, ScriptedModel], Run]
    """Runs the command once with `timed`, and checks with `expect` that it did the work."""
    prepare: Callable[[Project], None] = lambda project: None
    targets: dict[Metric, Fraction] = field(default_factory=dict)
    """The most that we may use, as a share of what the reference uses."""
    runs: int = 1
    """The median of this many counts. Both commands get the same number."""


@dataclass(frozen=True)
class Row:
    work: str
    metric: Metric
    ours: float
    reference: float
    target: Fraction | None

    @property
    def ratio(self):
        return self.ours / self.reference

    @property
    def missed(self):
        return self.target is not None and self.ratio > self.target


def compare(benchmark, ours, reference):
    with ScriptedModel() as model:
        # The commands take turns, so that a busy moment does not fall on one of them only.
        rounds = [
            [_cost(benchmark, executable, model) for executable in (ours, reference)]
            for _ in range(benchmark.runs)
        ]
    return [
        Row(
            benchmark.work,
            metric,
            ours=median(cost[metric] for cost, _ in rounds),
            reference=median(cost[metric] for _, cost in rounds),
            target=benchmark.targets.get(metric),
        )
        for metric in benchmark.targets
    ]


def _cost(benchmark, executable, model):
    # A new project each time: no run may gain from what an earlier one stored.
    with TemporaryDirectory() as folder, Project(Path(folder), executable) as project:
        benchmark.prepare(project)
        model.requests.clear()
        try:
            return benchmark.measure(project, model).cost
        except WorkNotDone as error:
            raise WorkNotDone(f"{executable}: {error}") from None


def timed(project, *args):
    """Run the project's command, which must exit 0."""
    return timed_command(project, [project.executable, *args])


def timed_command(project, command, env=None):
    report = project.root.with_name("cost")
    process = subprocess.run(
        [sys.executable, "-I", "-S", _STOPWATCH, report, *map(str, command)],
        cwd=project.root,
        env=project.environment(env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    output = f"{process.stdout[-1000:]}{process.stderr[-1000:]}"
    if process.returncode:
        raise WorkNotDone(f"did not start\n{output}")
    code, wall, cpu, peak_bytes = map(float, report.read_text().split())
    if code:
        raise WorkNotDone(f"exit code {code:.0f}\n{output}")
    return Run(process.stdout, {Metric.WALL: wall, Metric.CPU: cpu, Metric.RSS: peak_bytes / 1e6})


def expect(what, found, wanted):
    if found != wanted:
        raise WorkNotDone(f"{what}: expected {wanted}, found {found}")

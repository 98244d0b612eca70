"""Benchmarks of what the reference cannot do, or whose target is a figure of its own."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from support.model import ScriptedModel
from support.project import Project


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    limit: float | None = None

    @property
    def missed(self):
        return self.limit is not None and self.value > self.limit


def measure(benchmark):
    """`benchmark` takes a project and a model, and yields figures."""
    with ScriptedModel() as model, TemporaryDirectory() as folder, Project(Path(folder)) as project:
        return list(benchmark(project, model))

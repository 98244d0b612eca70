"""Filling a workspace: time in proportion to its files."""

from .harness import Metric, expect, timed
from .solo import Figure

TRIALS = 20


def benchmark(project, model):
    start_up, few, many = (cpu_seconds(project, files) for files in (1, 200, 2000))
    yield Figure("A trial that copies 2,000 small files", (many - start_up) / TRIALS, "s CPU", 1)
    yield Figure(f"A run of {TRIALS} such trials, against a tenth of the files", many / few, "times", 11)


def cpu_seconds(project, files):
    name = f"copies-{files}"
    case = {
        "name": "copy",
        "task": "Look around.",
        "workspace": {"copy": ["fixture"]},
        "assertions": [{"kind": "contains", "value": "Look"}],
    }
    fixture = {f"evals/fixture/{number}.txt": str(number) for number in range(files)}
    folder = project.skill(name, cases=[case], files=fixture)
    run = timed(project, "run", folder, "--repeat", TRIALS)
    expect("the gate passed", "Gate passed" in run.stdout, True)
    return run.cost[Metric.CPU]

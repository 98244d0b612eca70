"""What a trial costs apart from the model: planning, scoring and reporting."""

from fractions import Fraction

from . import suites
from .harness import Benchmark, Metric, expect, timed


def measure(project, model):
    run = timed(project, "run", "skills", "--runner", "fake")
    expect("cases passed", suites.passed(run), suites.CASES)
    return run


BENCHMARK = Benchmark(
    f"`run` with `fake`, {suites.CASES:,} cases",
    measure,
    prepare=suites.write_large_project,
    targets={Metric.CPU: Fraction(1, 5)},
    runs=5,
)

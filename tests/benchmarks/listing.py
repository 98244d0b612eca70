"""Finding, parsing and validating a large project."""

import re
from fractions import Fraction

from . import suites
from .harness import Benchmark, Metric, expect, timed


def measure(project, model):
    run = timed(project, "list", "skills")
    counts = [int(count) for count in re.findall(r"\t(\d+) case\(s\)\t", run.stdout)]
    expect("skills listed", len(counts), suites.SKILLS)
    expect("cases listed", sum(counts), suites.CASES)
    return run


BENCHMARK = Benchmark(
    f"`list`, {suites.CASES:,} cases",
    measure,
    prepare=suites.write_large_project,
    targets={Metric.CPU: Fraction(1, 8)},
    runs=5,
)

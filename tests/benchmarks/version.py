"""Start-up: what every command pays."""

import re
from fractions import Fraction

from .harness import Benchmark, Metric, expect, timed


def measure(project, model):
    run = timed(project, "--version")
    expect("versions printed", len(re.findall(r"^\d+\.\d+\.\d+", run.stdout, re.MULTILINE)), 1)
    return run


BENCHMARK = Benchmark("`--version`", measure, targets={Metric.CPU: Fraction(1, 2)}, runs=5)

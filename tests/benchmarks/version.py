"""Start-up: what every command pays."""

import re

from .harness import Benchmark, expect, timed


def measure(project, model):
    run = timed(project, "--version")
    expect("versions printed", len(re.findall(r"^\d+\.\d+\.\d+", run.stdout, re.MULTILINE)), 1)
    return run


BENCHMARK = Benchmark("`--version`", measure, runs=5)

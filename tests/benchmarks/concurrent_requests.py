"""Many short trials at once against a slow server."""

from fractions import Fraction

from support.model import Say

from . import suites
from .harness import Benchmark, Metric, expect, timed

CASES = 256
CONCURRENCY = 64
DELAY_MS = 200


def prepare(project):
    suites.write_skill(project, "orders", range(10_000, 10_000 + CASES))


def measure(project, model):
    model.script = lambda request: Say(f"You asked: {request.prompt}")
    model.delay = DELAY_MS / 1000
    run = timed(project, "run", "skills", *model.flags, "--concurrency", CONCURRENCY)
    expect("cases passed", suites.passed(run), CASES)
    expect("requests", len(model.requests), CASES)
    expect("different prompts", len({request.prompt for request in model.requests}), CASES)
    return run


BENCHMARK = Benchmark(
    f"{CASES} one-request cases, concurrency {CONCURRENCY}, {DELAY_MS} ms server",
    measure,
    prepare=prepare,
    targets={Metric.WALL: Fraction(1, 4)},
)

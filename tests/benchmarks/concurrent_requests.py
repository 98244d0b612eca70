"""Many short trials at once."""

from fractions import Fraction
from functools import partial

from support.model import Say

from . import suites
from .harness import Benchmark, Metric, Run, expect, timed
from .solo import Figure

CASES = 256


def run_cases(project, model, count, concurrency, delay=0):
    suites.write_skill(project, "orders", range(10_000, 10_000 + count))
    model.script, model.delay = (lambda request: Say(f"You asked: {request.prompt}")), delay
    model.requests.clear()
    run = timed(
        project, "run", "skills", *model.flags, *(["--concurrency", concurrency] if concurrency else [])
    )
    answered = [request.prompt for request in model.requests if request.status == 200]
    expect("cases passed", suites.passed(run), count)
    expect("requests answered", len(answered), count)
    expect("different prompts", len(set(answered)), count)
    return run


def per_case(project, model):
    """The run of one case stands for start-up."""
    one, many = (run_cases(project, model, count, 16).cost[Metric.CPU] for count in (1, CASES + 1))
    return Run("", {Metric.CPU_PER_CASE: 1000 * (many - one) / CASES})


PER_CASE = Benchmark(
    "One-request cases, concurrency 16, instant server, start-up aside",
    per_case,
    targets={Metric.CPU_PER_CASE: Fraction(1, 10)},
    runs=3,
)
BURST = Benchmark(
    f"{CASES} cases, concurrency {CASES}, 200 ms server",
    partial(run_cases, count=CASES, concurrency=CASES, delay=0.2),
    targets={Metric.WALL: Fraction(1, 8), Metric.RSS: Fraction(1, 2)},
    runs=3,
)


def sustained(project, model):
    seconds = run_cases(project, model, 2_000, 128, delay=1).cost[Metric.WALL]
    yield Figure("2,000 cases, concurrency 128, 1 s server; the ideal is 16 s", seconds, "s", 1.3 * 16)


def by_default(project, model):
    one, many = (run_cases(project, model, count, None, delay=1).cost[Metric.WALL] for count in (1, 100))
    yield Figure("100 cases at a 1 s server with no flag, start-up aside", many - (one - 1), "s", 15)


def rate_limited(project, model):
    model.rate_limit = 20
    seconds = run_cases(project, model, 1_000, 256).cost[Metric.WALL]
    yield Figure(
        "1,000 cases, concurrency 256, 20 requests a second; the ideal is 50 s", seconds, "s", 1.3 * 50
    )
    yield Figure(
        "The same: requests that were refused and sent again", len(model.requests) - 1_000, "requests"
    )

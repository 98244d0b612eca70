"""What a product trial costs apart from the product: folders, delivery, sandbox and parsing."""

from support.replay import recorded, replaying

from . import suites
from .harness import Metric, expect, timed
from .solo import Figure

TRIALS = 100


def benchmark(project, model):
    project.skill(
        cases=[{"name": "c", "task": "Greet", "mode": "offered", "trajectory": {"skill_triggered": True}}]
    )
    replaying(project, "claude-code", recorded("claude-code", "triggered"))
    one, many = (
        timed(project, "run", "--product-sandbox", "required", "--repeat", n) for n in (1, TRIALS + 1)
    )
    expect("trials passed", suites.passed(many), TRIALS + 1)
    seconds = (many.cost[Metric.WALL] - one.cost[Metric.WALL]) / TRIALS
    yield Figure("One product trial that replays a trace, in the sandbox", seconds, "s", 0.15)

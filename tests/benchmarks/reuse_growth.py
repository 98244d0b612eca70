"""How `--reuse` scales when many cases have one prompt, and so one fingerprint."""

from . import suites
from .harness import Metric, expect, timed
from .solo import Figure

FEW, MANY = 200, 2_000
SHAPES = {"alone": [], "compared": ["--baseline", "none"]}


def benchmark(project, model):
    for shape, flags in SHAPES.items():
        (_, few), (plain, many) = (costs(project, cases, shape, flags) for cases in (FEW, MANY))
        label = f"--reuse of {MANY:,} like cases, {shape}"
        yield Figure(f"{label}: CPU against {FEW}", many[Metric.CPU] / few[Metric.CPU], "times", MANY / FEW)
        yield Figure(f"{label}: CPU against a plain run", many[Metric.CPU] / plain[Metric.CPU], "times", 2.5)
        yield Figure(
            f"{label}: memory against a plain run", many[Metric.RSS] / plain[Metric.RSS], "times", 1.5
        )


def costs(project, cases, shape, flags):
    """Of a plain run, and of one that reuses it."""
    name = f"{shape}-{cases}"
    check = {"kind": "contains", "value": "order"}
    project.skill(name, [{"name": f"c{n}", "task": "One order", "assertions": [check]} for n in range(cases)])
    plain = timed(project, "run", name, *flags, "--store", name + "-store")
    again = timed(project, "run", name, *flags, "--store", name + "-store", "--reuse")
    expect("trials passed", suites.passed(again), cases)
    expect(
        "trials reused",
        f"({cases * (2 if flags else 1)} trials reused)" in again.stdout.replace(",", ""),
        True,
    )
    return plain.cost, again.cost

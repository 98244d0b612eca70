"""How soon a large HTML report can be used, and how the cost of writing one grows."""

import time
from statistics import fmean, median

from support.browser import chromium, tab

from .harness import Metric, expect, timed
from .solo import Figure

TRIALS = 5_000
SKILLS = 10
FILLER = "The parcel left the depot on Tuesday and has not been seen since. " * 30
FEW, MANY = 1_000, 10_000
CASES_A_SKILL = 10
ROUNDS = 3
SHAPES = {
    "5,000 cases": (TRIALS, []),
    "100 cases, 2 arms, 25 repeats": (100, ["--baseline", "none", "--repeat", 25]),
}


def benchmark(project, model):
    for shape, (cases, flags) in SHAPES.items():
        report = project.root / f"{cases}.html"
        skills = [
            project.skill(f"orders-{cases}-{first}", [case(number) for number in range(first, cases, SKILLS)])
            for first in range(SKILLS)
        ]
        timed(project, "run", *skills, *flags, "--min-pass-rate", 0, "--html-output", report)
        seconds = median(seconds_to_a_transcript(report, f"parcel-{cases - 1:04}") for _ in range(3))
        yield Figure(f"HTML report of {shape}: open, search, read a trial", seconds, "s", 2)
        yield Figure(f"HTML report of {shape}: size", report.stat().st_size / 1e6, "MB")


def growth(project, model):
    """The skills grow with the cases, and each has a baseline. What `view` takes for one case is start-up."""
    sizes = (1, FEW, MANY)
    for size in sizes:
        numbers = range(size)
        for first in numbers[::CASES_A_SKILL]:
            project.skill(
                f"orders-{first}", [case(number) for number in numbers[first : first + CASES_A_SKILL]]
            )
        timed(project, "run", "--baseline", "none", "--min-pass-rate", 0, "--store", f"store-{size}")
    # A shared machine's speed drifts. So both sizes get as much time, with the small runs around the large one.
    around = [1, FEW] * (MANY // FEW // 2)
    cpu = {size: [] for size in sizes}
    for size in [*around, MANY, *around] * ROUNDS:
        cpu[size].append(cpu_to_write(project, size))
    start_up, few, many = (fmean(cpu[size]) for size in sizes)
    yield Figure(
        f"Writing the HTML report of {FEW:,} cases in 2 arms: CPU past start-up", few - start_up, "s"
    )
    yield Figure(f"The same for {MANY:,} cases", many - start_up, "s")
    yield Figure("Ten times the cases: CPU", (many - start_up) / (few - start_up), "times", 11)


def cpu_to_write(project, size):
    cpu = timed(project, "view", "--store", f"store-{size}", "--output", "page.html").cost[Metric.CPU]
    expect("transcripts", (project.root / "page.html").read_bytes().count(b'"sessions":'), 2 * size)
    return cpu


def case(number):
    """The fake runner echoes the task, so each case has a 2 kB prompt and reply of its own. One in ten fails."""
    wanted = "parcel" if number % 10 else "refund"
    task = f"Where is parcel-{number:04}? {FILLER}"
    return {"name": f"order {number}", "task": task, "assertions": [{"kind": "contains", "value": wanted}]}


def seconds_to_a_transcript(report, word):
    with chromium() as browser, tab(browser) as page:
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.fill("input[type=search]", word)
        page.click(".grid th a")
        reply = page.locator(".assistant pre").first.inner_text()
        seconds = time.perf_counter() - started
        expect("the reply that was searched for", word in reply, True)
        expect("trials", page.locator(".figure").nth(1).text_content(), f"{TRIALS:,}")
    return seconds

"""The waits of a working day: a save under `--watch`, and the trend of many runs."""

import statistics
import subprocess
import time

from support.browser import chromium, tab
from support.model import Say
from support.watching import wait_for

from .harness import expect
from .solo import Figure

SKILLS, CASES, SAVES, RUNS = 10, 8, 9, 300


def write_skills(project):
    cases = [
        {"name": f"c{n}", "task": f"task {n}", "assertions": [{"kind": "contains", "value": "task"}]}
        for n in range(CASES)
    ]
    for number in range(SKILLS):
        project.skill(f"skill-{number}", cases)


def watch(project, model):
    write_skills(project)
    arrivals, waits = [], []
    model.script = lambda request: arrivals.append(time.monotonic()) or Say("task")
    process = project.start("run", "--watch", *model.flags, stdout=subprocess.DEVNULL)
    for save in range(SAVES):
        next(line for line in process.stderr if line.startswith("Watching"))
        expect("requests", len(arrivals), CASES if save else SKILLS * CASES)
        arrivals.clear()
        saved = time.monotonic()
        project.skill("skill-3", body=f"Version {save}.")
        wait_for(lambda: arrivals)
        waits.append(arrivals[0] - saved)
    yield Figure(
        "`--watch` on 10 skills and 80 cases: from a save to the first request",
        statistics.median(waits),
        "s",
        0.3,
    )


def trend(project, model):
    write_skills(project)
    for _ in range(RUNS):
        expect("the exit code", project.run("run").code, 0)
    with chromium() as browser, tab(browser) as page:
        started = time.monotonic()
        page.goto("file://" + project.start("view", "--trend").communicate()[0].strip())
        points = page.locator(".trend circle").count()
        seconds = time.monotonic() - started
    expect("points", points, SKILLS * RUNS)
    yield Figure("`view --trend` over 300 runs of 80 cases: write and open", seconds, "s", 2)

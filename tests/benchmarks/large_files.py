"""Memory follows the trials in flight, and `--changed` the skills, whatever else is on disk."""

from support.git import Git

from . import suites
from .harness import Metric, expect, timed
from .solo import Figure

FILE_MB = 45
FEW, MANY = 5, 50
CASE = {"task": "Hello", "assertions": [{"kind": "contains", "value": "Hello"}]}


def shared_fixture(project, model):
    Git(project)
    project.write("fixture.bin", bytes(FILE_MB * 1_000_000))
    case = CASE | {"workspace": {"copy": ["../../../fixture.bin"]}}
    peaks = []
    for count in (FEW, MANY):
        project.skill(cases=[case | {"name": f"c{n}"} for n in range(count)])
        peaks.append(peak_of_run(project, count))
    listing = timed(project, "list", "skills").cost[Metric.RSS]
    project.write("fixture.bin", b"")
    listing -= timed(project, "list", "skills").cost[Metric.RSS]
    yield Figure(f"`list`, more memory for a {FILE_MB} MB fixture of {MANY} cases", listing, "MB", 5)
    yield Figure(f"`run`, more memory for {MANY} such cases than {FEW}", peaks[1] - peaks[0], "MB", FILE_MB)


def large_skills(project, model):
    peaks = []
    for first, count in ((0, FEW), (FEW, MANY)):
        for n in range(first, count):
            asset = bytes([n]) * FILE_MB * 1_000_000
            project.skill(f"s{n}", cases=[CASE | {"name": "c", "workspace": {}}], files={"asset.bin": asset})
        peaks.append(peak_of_run(project, count))
    what = f"More memory for {MANY} skills than {FEW}, each with a {FILE_MB} MB file"
    yield Figure(what, peaks[1] - peaks[0], "MB", FILE_MB)


def changed(project, model):
    git, seconds = Git(project), []
    for first, count in ((0, 20), (20, 200)):
        for n in range(first, count):
            suites.write_skill(project, f"s{n}", range(10))
            for other in range(100):
                project.write(f"src/{n}/{other}.txt", "No part of a skill.")
        git.commit()
        suites.write_skill(project, "s0", range(10 + count))
        run = timed(project, "run", "skills", "--changed", "main", "--no-store")
        expect("cases passed", suites.passed(run), 10 + count)
        seconds.append(run.cost[Metric.CPU])
    yield Figure(
        "`--changed`, 200 skills among 20,000 files against a tenth", seconds[1] / seconds[0], "times", 10
    )
    yield Figure("`--changed`, 200 skills among 20,000 files", seconds[1], "CPU s")


def peak_of_run(project, cases):
    run = timed(project, "run", "skills", "--store", f"store-{cases}")
    expect("cases passed", suites.passed(run), cases)
    return run.cost[Metric.RSS]

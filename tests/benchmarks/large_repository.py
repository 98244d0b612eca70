"""Finding the skills and suites of a large repository."""

import json

from .harness import Metric, expect, timed
from .solo import Figure

SKILLS, FOLDERS, FILES_IN_EACH = 50, 5_000, 10


def benchmark(project, model):
    (project.root / ".git").mkdir()
    suite = json.dumps({"evals": [{"prompt": "Hi", "expectations": ["It greets"]}]})
    for number in range(SKILLS):
        project.skill(f"skill-{number}")
        project.write(f"skill-evals/skill-{number}/evals.json", suite)
    for top in ("node_modules", "src"):
        for number in range(FOLDERS):
            for file in range(FILES_IN_EACH):
                project.write(f"{top}/{number % 70}/{number}/{file}.{'js' if file else 'json'}", b"{}")
    run = timed(project, "list", ".")
    expect("skills with their case", run.stdout.count("\t1 case(s)"), SKILLS)
    yield Figure("`list .` among 100,000 files, half in `node_modules`", run.cost[Metric.CPU], "s CPU", 2)

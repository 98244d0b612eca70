"""Every command that spends is stored, and obeys the ceiling."""

import json

import pytest

from support.model import Say

SKILL = "--skill-path skills/greeter"
TESTS = [
    {"id": n, "prompt": f"Greet {n}", "selftune_assertions": [{"type": "contains", "value": "Hi"}]}
    for n in (1, 2)
]


@pytest.mark.parametrize(
    ("line", "unbounded"),
    [
        ("run", 2),
        ("trial skills/greeter --case eval-1", 1),
        (f"benchmark {SKILL}", 4),
        (f"unit-test {SKILL} --run-agent", 2),
        (f"unit-test {SKILL} --generate", 2),
        (f"generate {SKILL} --synthetic", 2),
        (f"generate {SKILL} --kind cases", 2),
    ],
)
def test_it_is_stored_and_starts_nothing_past_the_ceiling(project, model, line, unbounded):
    project.skill(files={"evals/evals.json": json.dumps({"skill_name": "greeter", "evals": TESTS})})
    project.config(prices={"openai:m": {"input": 10_000, "output": 0}})
    model.script = [Say("Hi")]
    command = [*line.split(), *model.flags, "--model", "openai:m"]

    project.run(*command)
    assert len(model.requests) >= unbounded
    model.requests.clear()
    capped = project.run(*command, "--max-spend", 0.5)

    assert len(model.requests) == 1, capped.stderr
    newest, _ = json.loads(project.run("runs", "list", "--json").stdout)
    report = json.loads(project.run("runs", "show", newest["id"], "--json").stdout)["report"]
    assert report["spend_ceiling"]["spent_usd"] == 1

"""Broken, odd and runaway files, through the real command under caps on memory and CPU time."""

import re

import pytest

from support.caps import cap
from support.model import Say

CHECK = "    assertions: [{kind: contains, value: handled}]\n"
HEAD = "cases:\n  - name: c\n    task: t\n"
GOOD = HEAD + CHECK
FAILING = HEAD + "    assertions: [{kind: contains, value: absent}]\n"
ALIASES = "".join(f"          l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(12))

# skill: (its eval file, a pattern for each error, from the line number on)
REFUSED = {
    "twice-assertions": (FAILING + CHECK, [r"5:5: .*assertions.*line 4"]),
    "twice-cases": (FAILING + GOOD, [r"5:1: .*cases.*line 1"]),
    "twice-named": (GOOD + GOOD.removeprefix("cases:\n"), [r"5:\d+: .*'c'.*:2:5"]),
    "tab": (HEAD + "\ttags: []\n", [r"4:1: .*tabs"]),
    "typo": (HEAD + "    asertions: []\n", [r"4:5: .*did you mean 'assertions'"]),
    "kind": (GOOD.replace("contains", "Contains"), [r"4:\d+: .*did you mean 'contains'"]),
    "three": (
        "cases:\n" + "".join(f"  - {{name: c{n}, task: t, mode: x}}\n" for n in range(3)),
        [rf"{line}:\d+: .*mode" for line in (2, 3, 4)],
    ),
    "regex": (HEAD + "    assertions: [{kind: regex, value: '('}]\n", [r"4:\d+: .*unterminated"]),
    "aliases": (
        GOOD + "    tools:\n      - name: a\n        input_schema:\n          l0: &l0 x\n" + ALIASES,
        [r"\d+:\d+: .*aliases expand past the limit"],
    ),
    "brackets": (HEAD + "    tags: " + "[" * 2000 + "]" * 2000, [r"4:\d+: .*64 levels"]),
    "huge": (GOOD + "#" * 20_000_000, [r".*limit"]),
    "fence": (f"```yaml\n{GOOD}```\n", [r"1:1: .*fence"]),
    "nbsp": (GOOD.replace("    task", "\xa0\xa0\xa0\xa0task"), [r"\d+:\d+: .*(?i:no-break)"]),
}


@pytest.fixture(autouse=True)
def capped(project):
    cap(project)


def about(result, path):
    """What standard error says of a file, from the line number on."""
    return [line.removeprefix(f"{path}:") for line in result.stderr.splitlines() if line.startswith(path)]


@pytest.mark.parametrize("command", ["list", "run"])
def test_every_broken_file_is_refused_at_once_with_its_place_and_cause(project, model, command):
    for name, (content, _) in REFUSED.items():
        project.skill(name, cases=content.encode())

    result = project.run(command, *(model.flags if command == "run" else ()))

    assert (result.code, model.requests) == (2, [])
    for name, (_, patterns) in REFUSED.items():
        said = about(result, f"skills/{name}/evals/{name}.eval.yaml")
        errors = [line for line in said if "warning:" not in line]
        assert len(errors) == len(patterns) and all(map(re.match, patterns, errors)), (name, said)


def test_what_cannot_fail_or_is_not_read_is_warned_of(project):
    project.skill("unchecked", cases=HEAD)
    project.skill("empty", cases=GOOD.replace("handled", "''"))
    project.skill("unknown", cases="timeout: 5\n" + GOOD)
    project.skill("beside", cases=GOOD, files={"more.eval.yaml": FAILING})
    project.skill("suffix", files={"a.eval.yml": FAILING})

    result = project.run("run")

    for path, words in {
        "unchecked/evals/unchecked.eval.yaml": "no check",
        "empty/evals/empty.eval.yaml": "empty",
        "unknown/evals/unknown.eval.yaml": "timeout",
        "beside/more.eval.yaml": "hides it",
        "suffix/a.eval.yml": ".eval.yaml",
    }.items():
        (line,) = about(result, f"skills/{path}")
        assert "warning:" in line and words in line


def test_files_as_people_save_them_reach_the_agent_and_the_checks_as_typed(project, model):
    typed = ["no", "1.10", "1234", "2026-01-05"]
    suite = "cases:\n" + "".join(
        f"  - name: is {value}\n    task: {value}\n    assertions:\n      - kind: equals\n        value: {value}\n"
        for value in typed
    )
    suite += "  - {name: offered, task: t, mode: offered, trajectory: {skill_triggered: false}}\n"
    skill = "---\nname: brief\ndescription: Rule: be brief\n---\nBody\n"
    for path, text in {"SKILL.md": skill, "evals/a.eval.yaml": suite}.items():
        project.write(f"skills/folder/{path}", text.replace("\n", "\r\n").encode("utf-8-sig"))
    for loop in ("skills/up", "skills/folder/up", "skills/folder/evals/up"):
        (project.root / loop).symlink_to("..")
    (project.root / "skills/folder/evals/self").symlink_to("self")
    for folder in ("node_modules", ".git", ".venv"):
        project.write(f"{folder}/x/SKILL.md", "---\nname: [\n---\n")
    model.script = lambda request: Say(request.prompt)

    result = project.report(*model.flags)

    assert result.code == 0
    assert [(o["skill_name"], o["output"]) for o in result.json["outcomes"]] == [
        ("brief", output) for output in (*typed, "t")
    ]
    assert model.requests[-1].tools["brief"]["description"] == "Rule: be brief"


@pytest.mark.slow
def test_a_pattern_that_backtracks_gets_a_verdict_or_errors_its_case_alone(project):
    patterns = ["(a+)+$", "(a|aa|a?a)+$", "a!"]
    project.skill(
        cases=[
            {"name": each, "task": "a" * 40 + "!", "assertions": [{"kind": "regex", "value": each}]}
            for each in patterns
        ]
    )
    outcomes = project.report().outcomes

    assert [each["status"] for each in outcomes.values()] == ["failed", "errored", "passed"]
    assert "ran past the limit" in outcomes[patterns[1]]["scores"][0]["detail"]

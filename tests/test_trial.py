"""`trial`, and skillmaker's bundles."""

import json
from pathlib import Path

import pytest

from skilllens_schema import load_suite
from support.model import Call, Say, verdicts

KEY = "key-marker: the total is 12"


def bundle(project, layout):
    project.write("skillmaker.config.json", json.dumps({"skillsDir": "bundles"}))
    project.write("bundles/sums/output/SKILL.md", "---\nname: Other Name\ndescription: Adds.\n---\nAdd up.")
    case = f"bundles/sums/evals/{'cases' if layout == 2 else 'fixtures'}/basic"
    project.write(f"{case}/prompt.md", "Add the numbers.")
    project.write(f"{case}/files/in.txt", "5 7")
    if layout == 2:
        cases = [
            {"name": "basic", "class": "golden", "checks": ["Gives the total"]},
            {"name": "only-planned"},
        ]
        project.write("bundles/sums/skill.json", json.dumps({"schemaVersion": 2, "evals": {"cases": cases}}))
        project.write(f"{case}/expected.md", KEY)
    else:
        project.write("bundles/sums/bundle.json", "{}")
        project.write(
            f"{case}/case.json", json.dumps({"case": "basic", "grading": {"checks": ["Gives the total"]}})
        )
        project.write(f"{case}/expected/answer-key.md", KEY)
        project.write(f"{case}-broken/case.json", "{")


def adder(total):
    steps = [Call("sums"), Call("list_files"), Call("write_file", {"path": "out.txt", "content": total})]
    steps += [Call("write_file", {"path": "auth.json", "content": "{}"}), Say("Added.")]
    return lambda request: (
        verdicts(request, "total=12" in request.prompt) if request.response_schema else steps[request.turn]
    )


@pytest.mark.parametrize(("layout", "total", "code"), [(1, "total=12", 0), (2, "total=13", 1)])
def test_a_bundles_case_is_captured_and_only_the_judge_sees_the_key(project, model, layout, total, code):
    bundle(project, layout)
    model.script = adder(total)
    result = project.run(
        "trial", "sums", "--fixture", "bas", *model.flags, "--judge", "pydantic-ai", "--json"
    )

    run = json.loads(result.stdout)
    folder = Path(run["folder"])
    assert (result.code, run["status"], run["skillInvoked"], run["autoRecordedVersion"]) == (
        code,
        "completed",
        True,
        True,
    )
    assert (run["artifacts"], run["artifactsRedacted"]) == (["out.txt"], ["auth.json"])
    assert folder.parent == project.root / "bundles/sums/runs"
    assert (folder / "response.md").read_text() == "Added."
    assert (folder / "artifacts/out.txt").read_text() == total
    assert "list_files" in (folder / "transcript.jsonl").read_text()
    assert ["key-marker" in request.text for request in model.requests] == [False] * 5 + [True]
    assert project.run("list").stdout.startswith("sums\t1 case(s)")


def test_without_a_judge_a_rubric_is_listed_and_decides_nothing(project):
    cases = [{"name": name, "task": "t", "judge": {"rubric": ["Is kind"]}} for name in ("one", "one more")]
    project.skill(cases=cases)
    result = project.run("trial", "greeter", "--case", "one", "--provider", "fake")

    assert result.code == 0
    assert "Ungraded:        Is kind" in result.stdout and "unresolved" in result.stdout
    assert len(list(project.root.glob(".skill-lens/trials/*/run.json"))) == 1
    for flags in (
        ["--case", "on"],
        ["--case", "none"],
        ["--case", "one", "--model", "m"],
        ["--case", "one", "--timeout", "0"],
    ):
        assert project.run("trial", "greeter", "--runner", "fake", *flags).code == 2


def test_a_provider_that_cannot_be_started_is_infrastructure(project):
    bundle(project, 2)
    project.write(
        "skillmaker.config.json",
        json.dumps({"skillsDir": "bundles", "providers": {"claude-code": {"command": ["no-such-agent"]}}}),
    )
    result = project.run("trial", "sums", "--case", "basic")
    assert (result.code, "no-such-agent" in result.stdout + result.stderr) == (3, True)


def test_an_answer_key_reaches_the_agent_through_no_link_and_is_never_silently_missing(project):
    bundle(project, 2)
    (project.root / "bundles/sums/evals/cases/basic/files/key.md").symlink_to("../expected.md")
    (case,) = load_suite([project.root / "bundles/sums"]).skills[0].cases
    assert [seed.path for seed in case.workspace] == ["in.txt"]

    project.write(
        "bundles/sums/skill.json",
        json.dumps({"evals": {"cases": [{"name": "basic", "expected": "typo.md"}]}}),
    )
    assert "typo.md does not exist" in project.report("sums").outcomes["basic"]["error"]

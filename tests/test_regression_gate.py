"""The recommended CI line, in a real repository."""

import shutil

from support.model import Fail, Say

CI = ["skills", "--changed", "main", "--baseline-ref", "main", "--repeat", "auto", "--fail-on-regression"]
CASES = [
    {"name": f"c{n}", "task": f"Greet {n}", "assertions": [{"kind": "contains", "value": "ahoy"}]}
    for n in range(2)
]
GOOD, BAD = "Say ahoy.", "Say hello."


def obedient(request):
    return Say("ahoy" if GOOD in request.system else "hello")


def branch(project, git, **bodies):
    for name, body in bodies.items():
        project.skill(name, body=body, cases=CASES)
    git.commit()
    git("switch", "--create", "edit")


def conclusions(result):
    return {each["skill_name"]: each["verdict"] for each in result.json["verdicts"]}


def test_one_broken_skill_among_17_improved_fails_by_name_even_after_a_typo_commit(project, model, git):
    improved = [f"s{n:02}" for n in range(17)]
    branch(project, git, broken=GOOD, untouched=GOOD, **dict.fromkeys(improved, BAD))
    for name in improved:
        project.skill(name, body=GOOD, cases=CASES)
    project.skill("broken", body="Say helo.", cases=CASES)
    git.commit()
    project.skill("broken", body=BAD, cases=CASES)
    git.commit()
    model.script = obedient

    result = project.report(
        *CI, *model.flags, "--concurrency", 8, "--markdown-output", "r.md", "--junit-output", "r.xml"
    )

    assert conclusions(result) == {"broken": "worse"} | dict.fromkeys(improved, "better")
    assert (result.code, result.json["gate"]["reasons"]) == (1, ["skill 'broken' got worse, in: c0"])
    assert result.json["delta"]["pass_rate_delta"] > 0.8
    assert (
        result.stdout.splitlines()[2].startswith("WORSE        broken  -100%")
        and "[PASS]" not in result.stdout
    )
    assert "| broken | WORSE |" in (project.root / "r.md").read_text()
    assert "broken: worse -100%" in (project.root / "r.xml").read_text()
    assert not any("untouched" in request.system for request in model.requests)


def test_a_sound_new_skill_passes_and_a_broken_one_does_not(project, model, git):
    branch(project, git, old=GOOD)
    project.skill("sound", body=GOOD, cases=CASES)
    model.script = obedient
    result = project.report(*CI, *model.flags)
    assert (result.code, conclusions(result)) == (0, {"sound": "new"})

    project.skill("unsound", body=BAD, cases=CASES)
    reasons = project.report(*CI, *model.flags, "--offline").json["gate"]["reasons"]
    assert "errored" in " ".join(reasons)
    assert project.report(*CI, *model.flags, "--reuse").json["gate"]["reasons"] == [
        "new skill 'unsound': pass rate 0% is below the required 50%"
    ]


def test_an_outage_is_incomplete_and_resuming_decides_it(project, model, git):
    branch(project, git, greeter=GOOD)
    project.skill(body=f"{GOOD} Warmly.", cases=CASES)
    project.config(retries=0, fail_on_error=False, infra_exit_code=3)
    model.script = lambda request: Fail(503) if "Warmly" in request.system else obedient(request)
    result = project.report(*CI, *model.flags)
    assert (result.code, conclusions(result)) == (3, {"greeter": "incomplete"})

    model.script = obedient
    result = project.report(*CI, *model.flags, "--resume")
    assert (result.code, conclusions(result)) == (0, {"greeter": "inconclusive"})
    assert "reused from an earlier run" in project.run("run", *CI, *model.flags, "--offline").stdout
    assert project.run("regrade").stdout.startswith("INCONCLUSIVE")


def test_what_counts_as_changed(project, git):
    project.write("tools/shop.yaml", "tools: [{name: look}]")
    project.skill(
        "shopper", cases="tool_libraries: [../../../tools]\ncases: [{name: c, task: t, tools: [{ref: look}]}]"
    )
    project.config(per_skill_min={"greeter": 0})
    branch(project, git, greeter=GOOD)
    git("switch", "main")
    project.skill(body="Edited on main.", cases=CASES)
    git.commit()
    git("switch", "edit")

    result = project.report("--runner", "fake", *CI)
    assert (result.code, "No skill changed" in result.stdout) == (0, True)
    project.write("tools/shop.yaml", "tools: [{name: look, returns: x}]")
    assert conclusions(project.report("--runner", "fake", *CI)) == {"shopper": "unchanged"}
    project.config(max_turns=9)
    assert conclusions(project.report("--runner", "fake", *CI)) == {
        "greeter": "unchanged",
        "shopper": "unchanged",
    }


def test_a_small_suite_is_warned_of_and_earlier_verdicts_are_mentioned(project):
    shutil.copytree(project.skill(cases=CASES), project.root / "old")
    project.skill(body="Edited.", cases=CASES)
    flags = ["skills", "--runner", "fake", "--baseline-skill-path", "old", "--fail-on-regression"]

    assert "too few trials ever to reach a verdict on greeter" in project.run("run", *flags).stderr
    assert "earlier runs of this pair: 1 inconclusive" in project.run("run", *flags).stdout


def test_a_comparison_that_cannot_be_made_is_refused(project, git):
    branch(project, git, greeter=GOOD)
    for flags, cause in [
        (["--fail-on-regression"], "needs a baseline"),
        (["--repeat", "auto"], "needs a baseline"),
        (["--baseline-ref", "origin/main"], "fetch it"),
        (["--changed=--all"], "fetch it"),
        (["--baseline-ref", "main", "--baseline", "none"], "choose one"),
    ]:
        result = project.run("run", *flags)
        assert (result.code, cause in result.stderr) == (2, True)


def test_moving_linking_or_deleting_evals_is_no_way_round_the_gate(project, git):
    project.write("shared.md", "Linked.")
    linked = project.skill("linked", cases=CASES) / "SKILL.md"
    linked.unlink()
    linked.symlink_to("../../shared.md")
    branch(project, git, moved=GOOD, gutted=GOOD)
    project.write("shared.md", "Edited.")
    project.skill("moved", body="Nothing like it was. " * 50, cases=CASES).rename(
        project.root / "skills/elsewhere"
    )
    shutil.rmtree(project.root / "skills/gutted/evals")

    result = project.report("--runner", "fake", *CI)

    assert conclusions(result) == {"linked": "inconclusive", "moved": "inconclusive"}
    assert "changed, but without eval cases: gutted" in result.json["gate"]["reasons"]

"""Reading failures, choosing cases, `skip` and `xfail`, `defaults` and `each`, profiles and labels."""

import itertools
import json
import shlex
from xml.etree import ElementTree

import pytest

from skilllens_schema import parse_evals
from support.model import Fail, Say


def case(name, value="task", **more):
    return {"name": name, "task": f"task {name}", "assertions": [{"kind": "contains", "value": value}]} | more


def ran(project, *flags):
    return [(each["skill_name"], each["case_name"]) for each in project.report(*flags).json["outcomes"]]


def test_a_run_ends_with_its_failures_their_places_and_a_command_that_reruns_each(project, model):
    project.skill(cases=[case("bad one", "absent"), case("good")])
    model.script = [Say(f"The task begins {'.' * 900} and the answer is 7")]
    result = project.report(*model.flags, "--junit-output", "j.xml", "-q")

    place = "skills/greeter/evals/greeter.eval.yaml:2"
    failure, end = result.stdout.split("\n\n")
    assert (
        failure.startswith("[FAIL] greeter :: bad one") and f"at: {place}" in failure and "Gate FAILED" in end
    )
    assert "The task begins" in failure and "the answer is 7" in failure
    assert "{file}:{line}".format(**result.json["cases"][0]) == place
    assert place in ElementTree.parse(project.root / "j.xml").find(".//failure").text
    command = failure.partition("rerun: ")[2].replace("${BASE_URL:?}", f"{model.url}/v1")
    assert ran(project, *shlex.split(command)[2:]) == [("greeter", "bad one")]
    loud = project.run("run", *model.flags).stdout
    assert loud.index("[PASS]") < loud.index("[FAIL]")


def test_cases_are_chosen_by_the_id_that_reports_print_and_left_out_by_name_or_tag(project):
    for skill in "ab":
        project.skill(skill, [case("x"), case("x y", tags=["slow"])])
    assert ran(project, "--case", "b :: x (fake)") == ran(project, "--case", "b::x") == [("b", "x")]
    assert ran(project, "--skip-tag", "slow", "--skip-case", "a :: x") == [("b", "x")]
    assert project.run("regrade").code == 0
    assert project.run("run", "--skip-tag", "slwo").code == 2


def test_last_failed_remembers_each_case_over_runs(project):
    project.skill(cases=[case("a", "absent"), case("b"), case("c", "absent")])
    project.run("run")
    project.run("run", "--case", "=b")
    assert [name for _, name in ran(project, "--lf")] == ["a", "c"]
    project.skill(cases=[case("a"), case("b"), case("c")])
    assert len(ran(project, "--lf")) == 2 and project.run("regrade").code == 0
    assert len(ran(project, "--last-failed")) == 3


def test_fail_fast_waits_for_a_threshold_to_be_out_of_reach_and_can_be_resumed(project, model):
    project.skill(cases=[case("a", repeat=3, threshold=0.5), case("b", "absent"), case("c")])
    replies = itertools.chain(["no"], itertools.repeat("task"))
    model.script = lambda request: Say(next(replies))
    result = project.report(*model.flags, "-x")
    assert (result.code, len(model.requests), result.json["summary"]["not_run"]) == (1, 4, 1)
    assert (project.run("run", *model.flags, "--resume").code, len(model.requests)) == (1, 5)


def test_skipped_and_expected_failures_are_counted_apart(project):
    project.skill(
        cases=[case("a"), case("b", skip="needs a login"), case("c", "absent", xfail="not taught yet")]
    )
    result = project.report(
        "--junit-output", "j.xml", "--scorecard-output", "s.md", "--html-output", "h.html"
    )
    summary = result.json["summary"]
    assert (result.code, [summary[key] for key in ("total", "passed", "skipped", "xfailed")]) == (
        0,
        [1, 1, 1, 1],
    )
    assert "1 skipped, 1 xfailed" in result.stdout and "needs a login" in result.stdout
    assert len(ElementTree.parse(project.root / "j.xml").findall(".//skipped")) == 2
    assert "1/1 cases" in (project.root / "s.md").read_text()
    assert project.run("run", "--case", "=b").code == 1


@pytest.mark.parametrize(
    ("replies", "status", "code"),
    [
        ([Say("task")] * 5, "xpassed", 1),
        ([Say("task"), Say("task"), Say("no")], "xfailed", 0),
        ([Fail(400)], "errored", 1),
    ],
)
def test_an_expected_failure_fails_the_gate_only_if_it_passes_for_good_or_errors(
    project, model, replies, status, code
):
    project.skill(cases=[case("a", xfail="flaky")])
    left = iter(replies)
    model.script = lambda request: next(left)
    result = project.report(*model.flags)
    assert (result.json["cases"][0]["status"], result.code, result.json["summary"]["passed"]) == (
        status,
        code,
        0,
    )
    assert len(model.requests) == len(replies)
    if status != "errored":
        assert (project.run("run", *model.flags, "--reuse").code, len(model.requests)) == (code, len(replies))


def test_setting_every_case_aside_is_no_way_through_a_regression_gate(project, git):
    project.skill("a", [case("x")]), project.skill("b", [case("x")])
    git.commit()
    (
        project.skill("a", [case("x", skip="later")], body="Ruined."),
        project.skill("b", [case("x")], body="New."),
    )
    result = project.run(
        "run", "--runner", "fake", "--changed", "HEAD", "--baseline-ref", "HEAD", "--fail-on-regression"
    )
    assert result.code == 1 and "every case under `skip` or `xfail`: a" in result.stdout


def test_defaults_and_each_make_cases_and_braces_are_otherwise_text():
    found = parse_evals("""
defaults: {tags: [all], repeat: 2, assertions: [{kind: not_contains, value: sorry}]}
cases:
  - name: weather
    each: [{city: Oban, n: 3}, {city: Brest, n: 4}]
    task: Rain in {{city}}, or {{ twon }}?
    repeat: "{{n}}"
    assertions: [{kind: contains, value: "{{city}}"}]
  - {name: plain, task: "Fill {{city}}"}
""")
    assert [(each.name, each.prompts[0], each.repeat, each.tags) for each in found.value] == [
        ("weather [Oban, 3]", "Rain in Oban, or {{ twon }}?", 3, ("all",)),
        ("weather [Brest, 4]", "Rain in Brest, or {{ twon }}?", 4, ("all",)),
        ("plain", "Fill {{city}}", 2, ("all",)),
    ]
    assert [each.value for each in found.value[1].assertions] == ["sorry", "Brest"]
    assert {each.code for each in found.diagnostics} == {"unfilled"}


def test_defaults_with_an_anchor_reach_only_the_cases_that_merge_them():
    found = parse_evals(
        "defaults: &d {tags: [x]}\ncases:\n- {<<: *d, name: a, task: t}\n- {name: b, task: t}"
    )
    assert [each.tags for each in found.value] == [("x",), ()]


def test_a_profile_lies_between_the_file_and_the_flags_and_needs_trust_like_the_rest(project):
    project.skill(cases=[case("a")])
    profiles = {"deep": {"repeat": 3}, "open": {"allow_scripts": True}}
    project.config(repeat=2, profiles=profiles)
    flags = ([], ["--profile", "deep"], ["--profile", "deep", "--repeat", 4])
    assert [len(ran(project, *each)) for each in flags] == [2, 3, 4]
    assert "did you mean" in project.run("run", "--profile", "depe").stderr
    untrusted = {"SKILL_LENS_TRUST": None}
    assert [project.run("run", "--profile", name, env=untrusted).code for name in profiles] == [0, 2]
    project.config(profiles={"unused": {"repaet": 3}})
    assert "`profiles.unused.repaet` is not a setting" in project.run("run").stderr


def test_runs_list_shows_the_rate_the_model_the_cost_and_the_label(project, model):
    project.skill(cases=[case("a"), case("b", "absent")])
    model.script = [Say("task")]
    paid = project.report(*model.flags, "--label", "before lunch").json["summary"]["total_cost_usd"]
    (run,) = json.loads(project.run("runs", "list", "--json").stdout)
    assert (run["pass_rate"], run["models"], run["cost_usd"]) == (0.5, ["gpt-6-luna"], paid)
    assert "before lunch" in project.run("runs", "list").stdout.splitlines()[1].partition(" run ")[0]


def test_a_regrade_of_an_old_run_is_not_the_latest_result_and_other_skills_bars_do_not_fail_a_rerun(project):
    project.config(per_skill_min={"b": 0.5})
    project.skill("a", [case("x")]), project.skill("b", [case("x")])
    old = project.report().json["run_id"]
    project.skill("a", [case("x", task="other")])
    project.run("run")
    project.skill("a", [case("x")])
    project.run("regrade", old)
    result = project.report("--lf")
    assert (result.code, len(result.json["outcomes"])) == (0, 1)


@pytest.mark.parametrize("setting", [{"exclude": ["a"]}, {"paths": ["skills/b"]}])
def test_a_branch_cannot_take_a_skill_out_of_the_gate(project, git, setting):
    project.skill("a", [case("x")]), project.skill("b", [case("x")])
    git.commit()
    project.config(**setting)
    result = project.run(
        "run", "--runner", "fake", "--changed", "HEAD", "--baseline-ref", "HEAD", "--fail-on-regression"
    )
    assert result.code == 1 and "out of the gate: a" in result.stdout

"""Several models in one run, two runs compared, and what a run will cost."""

import json
import shutil

import pytest

from support.examples import GOOD_AGENT
from support.model import Say, verdicts
from test_examples import EXAMPLES, run_skills

WEAK, CHEAP, DEAR = "openai:gpt-4.1-nano", "openai:gpt-4o-mini", "openai:gpt-4o"


def cases(count, value="good", **more):
    return [
        {"name": f"c{n}", "task": f"task-{n}", "assertions": [{"kind": "contains", "value": value}]} | more
        for n in range(count)
    ]


def on(model, *names):
    return [
        "--runner",
        "pydantic-ai",
        "--base-url",
        f"{model.url}/v1",
        *(f"--model={name}" for name in names),
    ]


def weak_on_one(request):
    if request.response_schema:
        return verdicts(request)
    return Say("bad" if "nano" in request.model and "task-0" in request.prompt else "good")


def test_one_command_names_the_cheapest_model_that_works_and_pools_nothing(project, model):
    project.skill(cases=cases(4, judge={"rubric": ["Is kind"]}))
    model.script = weak_on_one

    flags = [*on(model, DEAR, WEAK, CHEAP), "--judge", "pydantic-ai", "--min-pass-rate", 0.9]
    result = project.report(*flags, "--markdown-output", "a.md")

    rows = {row["model"]: row for row in result.json["runners"]}
    assert [rows[name]["results"]["pass_rate"] for name in (WEAK, CHEAP, DEAR)] == [0.75, 1, 1]
    assert (
        rows[WEAK]["cost_per_pass_usd"] < rows[CHEAP]["cost_per_pass_usd"] < rows[DEAR]["cost_per_pass_usd"]
    )
    markdown = (project.root / "a.md").read_text().replace("\\", "").replace("&NoBreak;", "")
    for text in (result.stdout, markdown):
        assert f"The cheapest that meets the required pass rate is pydantic-ai@{CHEAP}" in text
    assert (
        result.code == 1 and f"75% is below the required 90% on runner 'pydantic-ai@{WEAK}'" in result.stdout
    )
    assert {request.model for request in model.requests if request.response_schema} == {"gpt-4o"}

    model.requests.clear()
    assert project.run("regrade", "--base-url", f"{model.url}/v1").code == 1
    assert project.report(*on(model, CHEAP), "--reuse", "--case", "c1").json["summary"]["reused"] == 1
    assert model.requests == []


def test_a_runner_of_one_s_own_naming_has_its_own_model_server_and_settings(project, model):
    project.skill(cases=cases(1))
    table = {
        "plugin": "pydantic-ai",
        "model": CHEAP,
        "base_url": f"{model.url}/v1",
        "model_settings": {"extra_body": {"seed": 7}},
    }
    project.config(runners={"local": table})
    model.script = weak_on_one
    assert project.report("--runner", "local").outcomes["c0"]["runner"] == "local"
    assert [(request.model, request.body["seed"]) for request in model.requests] == [("gpt-4o-mini", 7)]
    assert "takes no --model" in project.run("run", "--model", CHEAP, "--model", DEAR).stderr


@pytest.mark.parametrize(
    ("count", "reply", "is_said"), [(24, "good", True), (4, "good", False), (24, "bad", False)]
)
def test_doing_as_well_without_the_skill_is_told_from_too_little_data(project, model, count, reply, is_said):
    project.skill(cases=cases(count))
    model.script = [Say(reply)]
    result = project.report(*model.flags, "--baseline", "none")
    assert result.json["verdicts"][0]["no_gain"] is is_said
    assert ("does as well without this skill" in result.stdout) is is_said


def test_runs_compare_finds_a_fall_after_a_model_update_and_says_what_differed(project, model):
    def night(reply, served, judge, count=6, changed=()):
        project.skill(cases=[*cases(count, judge={"rubric": ["Is kind"]}), *changed])
        project.config(judge="pydantic-ai", judge_model=judge, judge_base_url=f"{model.url}/v1")
        model.script = lambda request: (
            verdicts(request) if request.response_schema else Say(reply, model=served)
        )
        return project.report(*model.flags, "--repeat", 2).json["run_id"]

    def other(value):
        return [cases(1, value)[0] | {"name": "edited"}]

    old = night("good", "gpt-4o-mini-1", DEAR, changed=other("good"))
    same = night("good", "gpt-4o-mini-1", DEAR, changed=other("good"))
    new = night("bad", "gpt-4o-mini-2", CHEAP, count=7, changed=other("bad"))
    model.requests.clear()

    assert project.run("runs", "compare", old, same, "--fail-on-regression").code == 0
    assert project.run("runs", "compare", old, new).code == 0
    shown = project.run("runs", "compare", old, new, "--fail-on-regression")
    assert shown.code == 1 and shown.stdout.startswith("WORSE")
    found = json.loads(project.run("runs", "compare", old, new, "--json").stdout)
    assert [(each["verdict"], each["delta"], each["cases"]) for each in found["verdicts"]] == [
        ("worse", -1, 6)
    ]
    differences = "\n".join(found["differences"])
    for words in (
        "gpt-4o-mini-1, and then gpt-4o-mini-2",
        "the judges differ",
        "only in the new run",
        "greeter :: edited",
    ):
        assert words in differences
    assert "different times" in differences and model.requests == []


def test_a_dry_run_sends_and_stores_nothing_and_its_range_holds_the_examples_real_cost(project, model):
    def dry_run(*flags):
        model.requests.clear()
        result = project.run("run", "examples/skills", *model.flags, "--dry-run", "--json", *flags)
        assert (result.code, model.requests) == (0, [])
        return json.loads(result.stdout)

    def real_cost():
        summary = run_skills(project, model, GOOD_AGENT).json["summary"]
        return summary["total_cost_usd"] + summary["judge_cost_usd"]

    shutil.copytree(EXAMPLES, project.root / "examples")
    project.config(judge="pydantic-ai", judge_model=DEAR, judge_base_url=f"{model.url}/v1")
    blind = dry_run()
    assert not (project.root / ".skill-lens").exists() and blind["basis"] == "prompt sizes"
    assert blind["cost_usd"]["low"] <= real_cost() <= blind["cost_usd"]["high"]

    informed = dry_run()
    low, high = informed["cost_usd"]["low"], informed["cost_usd"]["high"]
    assert informed["basis"] == "history" and low <= real_cost() <= high <= 3 * low
    assert (dry_run("--reuse")["stored"], len(json.loads(project.run("runs", "list", "--json").stdout))) == (
        9,
        2,
    )
    adaptive = dry_run("--baseline", "none", "--repeat", "auto")
    assert adaptive["further"] > 0 and adaptive["cost_usd"]["high"] > 6 * high


@pytest.mark.parametrize(
    ("more", "env", "cause"),
    [
        ({}, dict.fromkeys(["OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE"]), "OPENAI_API_KEY"),
        ({"requires": {"commands": ["no-such-program"]}}, {}, "requires the command no-such-program"),
    ],
)
def test_a_dry_run_makes_the_checks_that_a_run_would(project, more, env, cause):
    project.skill(cases=cases(1, **more))
    result = project.run("run", "--runner", "pydantic-ai", "--allow-scripts", "--dry-run", env=env)
    assert result.code == 2 and cause in result.stderr


def test_runs_compare_fails_where_a_whole_skill_could_not_be_compared(project):
    def run(value):
        project.skill("a", cases(2, "task")), project.skill("b", cases(2, value))
        return project.report().json["run_id"]

    result = project.run("runs", "compare", run("task"), run("absent"), "--fail-on-regression")
    assert result.code == 1 and "no case of b could be compared" in result.stdout

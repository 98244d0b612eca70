"""Skills among skills: who wins a query, and a branch that steals some."""

import json
import re
import shutil

import pytest

from support.model import Call, Say
from support.routing import TOPICS, choice, describe, write_repository

GATE = [
    "--rivals",
    "all",
    "--changed",
    "main",
    "--baseline-ref",
    "main",
    "--fail-on-regression",
    "--repeat",
    "auto",
]


def router(request):
    chosen = choice(request, {name: tool["description"] for name, tool in request.tools.items()})
    return Call(chosen) if chosen else Say("Done")


@pytest.fixture
def branch(project, model, git):
    write_repository(project, tested=TOPICS[:5])
    git.commit()
    git("switch", "--create", "edit")
    model.script = router
    return lambda: project.report(*model.flags, *GATE, "--concurrency", 16)


def verdicts(result):
    return {each["skill_name"]: each["verdict"] for each in result.json["verdicts"]}


@pytest.mark.parametrize(
    ("thief", "topics"), [("skill-01", ["topic01", "topic03"]), ("newcomer", ["topic03", "more"])]
)
def test_a_skill_that_takes_another_s_queries_fails_the_gate_and_both_are_named(
    project, branch, thief, topics
):
    describe(project, thief, *topics)
    result = branch()
    assert result.code == 1 and [name for name, said in verdicts(result).items() if said == "worse"] == [
        "skill-03"
    ]
    assert re.search(f"skill 'skill-03' got worse, in: .*; its queries went to '{thief}'", result.stdout)
    assert f"the agent chose {thief}" in result.stdout
    assert [each["chosen"] for each in result.json["routing"] if each["expected"] == "skill-03"] == [thief]
    assert next(each for each in result.json["triggering"] if each["skill_name"] == thief)["precision"] < 0.6


def test_a_harmless_description_passes_and_an_edited_body_reruns_no_other_skill(project, branch):
    describe(project, "skill-01", "topic01", body="Do it well.")
    result = branch()
    assert (result.code, list(verdicts(result))) == (0, ["skill-01"])

    describe(project, "skill-01", "topic01", "nothing else")
    result = branch()
    assert (result.code, set(verdicts(result).values()), len(verdicts(result))) == (0, {"inconclusive"}, 5)


def test_a_deleted_skill_is_among_the_baseline_s(project, model, branch):
    shutil.rmtree(project.root / "skills/skill-19")
    assert branch().code == 0
    assert {len(request.tools) for request in model.requests} == {19, 20}


def test_a_case_may_expect_another_skill_or_none_in_either_mode(project, model):
    def case(name, topic, expected, **more):
        return {
            "name": name,
            "task": f"ask-{topic}",
            "mode": "offered",
            "trajectory": {"skill_triggered": expected},
        } | more

    cases = [
        case("to another", "bugs", "debugging"),
        case("stolen", "plans", "debugging", skills=["planning"]),
        case("to nobody", "songs", "none", skills="all"),
        case("not to nobody", "bugs", "none", skills="all"),
        case("hands over", "bugs", "debugging", mode="loaded"),
    ]
    project.skill(cases=cases)
    describe(project, "debugging", "bugs")
    describe(project, "planning", "plans")
    model.script = router

    result = project.report(*model.flags)

    assert [name for name, each in result.outcomes.items() if each["status"] != "passed"] == [
        "stolen",
        "not to nobody",
    ]
    assert "the agent chose planning; expected debugging" in result.stdout
    assert {(each["expected"], each["chosen"]): each["count"] for each in result.json["routing"]} == {
        ("debugging", "debugging"): 2,
        ("debugging", "planning"): 1,
        (None, None): 1,
        (None, "debugging"): 1,
    }
    assert "for debugging (pydantic-ai): debugging 2, planning 1" in result.stdout


def test_a_routing_file_asks_a_query_for_no_skill_once_and_refuses_an_unknown_skill(project, model):
    for name in ("alpha", "beta"):
        describe(project, name, name)
    queries = [
        {"query": "ask-alpha", "expected_skill": "alpha"},
        {"query": "ask-songs", "expected_skill": None},
    ]
    project.write("evals/routing.json", json.dumps(queries))
    model.script = router
    result = project.report(*model.flags, "--html-output", "page.html")
    assert result.code == 0 and sum("ask-songs" in request.prompt for request in model.requests) == 3
    assert "skill-lens run . --skill alpha --case==routing-1" in (project.root / "page.html").read_text()

    model.requests.clear()
    project.report(".", "--skill", "alpha", "--case==routing-1", *model.flags)
    assert {tuple(sorted(request.tools)) for request in model.requests} == {("alpha", "beta")}

    project.write(
        "evals/routing.json", json.dumps([*queries, {"query": "ask-gamma", "expected_skill": "gamma"}])
    )
    result = project.report(*model.flags)
    assert result.code == 2 and "expects the skill 'gamma'" in result.stdout


def test_an_excluded_skill_is_still_a_rival(project, git, branch):
    project.config(exclude=["skill-01"])
    git("switch", "main"), git.commit(), git("switch", "--create", "wider")
    describe(project, "skill-01", "topic01", "topic03")
    assert "its queries went to 'skill-01'" in branch().stdout


@pytest.mark.parametrize("path", ["skill-01", "skills/skill-01", "skills/skill-01/SKILL.md"])
def test_one_skill_as_the_path_cannot_pass_for_want_of_rivals(project, model, path):
    write_repository(project)
    result = project.run("run", path, *model.flags, "--rivals", "all")
    assert (result.code, model.requests) == (2, []) and "--skill skill-01" in result.stderr

"""`unit-test`."""

import json

import pytest

from support.model import Fail, Say
from support.usage import answer

OWN = ("--skill", "greeter", "--skill-path", "skills/greeter")


def check(type, value):
    return {"type": type, "value": value}


def entry(id, query, *assertions):
    return {"id": id, "skill_name": "greeter", "query": query, "assertions": list(assertions)}


def unit_test(project, *flags):
    result = project.run("unit-test", *flags, "--json")
    result.json = json.loads(result.stdout)
    result.passed = {each["test_id"]: each["passed"] for each in result.json["results"]}
    return result


def test_a_dry_run_checks_the_query_itself_and_says_so(project):
    tests = [
        entry("exact", "hi", check("regex", "^hi$"), check("not_contains", "fake")),
        entry("json", 'see {"n": 3}', check("json_path", "n=3")),
        entry("tool", "call Bash", check("tool_called", "Bash"), check("tool_not_called", "Read")),
        entry("case", "hi", check("contains", "hi"), check("contains", "Hi")),
    ]
    project.write("tests.json", json.dumps(tests))
    flags = ("--skill", "greeter", "--tests", "tests.json")

    result = unit_test(project, *flags)

    assert result.passed == {"exact": True, "json": True, "tool": True, "case": False}
    assert (result.code, result.json["pass_rate"], result.json["agent_ran"]) == (1, 0.75, False)
    assert [
        (each["assertion"], each["passed"]) for each in result.json["results"][3]["assertion_results"]
    ] == [
        (check("contains", "hi"), True),
        (check("contains", "Hi"), False),
    ]
    assert "no agent ran" in result.stderr and "no agent ran" in project.run("unit-test", *flags).stdout
    assert not (project.root / ".skill-lens").exists()


def test_run_agent_loads_the_skill_and_an_error_fails_its_test(project, model):
    hello = {"selftune_assertions": [check("contains", "Hello")], "assertions": ["It is polite"]}
    evals = [
        {"prompt": "judged only", "assertions": ["x"]},
        {"prompt": "a", **hello},
        {"id": 7, "prompt": "b", **hello},
    ]
    project.skill(files={"evals/evals.json": json.dumps({"skill_name": "greeter", "evals": evals})})
    model.script = lambda request: Say("Hello") if request.prompt == "a" else Fail(400)

    result = unit_test(project, "--skill", "greeter", "--run-agent", *model.flags)

    assert (result.code, result.passed, result.json["errored"]) == (1, {"eval-2": True, "7": False}, 1)
    assert "HTTP 400" in result.json["results"][1]["error"]
    assert len(model.requests) == 2 and "Greet the user by name." in model.requests[0].system
    assert "no agent ran" not in result.stderr


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ({"assertions": [check("includes", "x")]}, "includes"),
        ({"assertions": [check("contains", 3)]}, "$[1].assertions[0].value"),
        ({"assertions": [check("regex", "(")]}, "tests.json:"),
        ({"assertions": []}, "$[1].assertions"),
        ({"tags": [1]}, "$[1].tags[0]"),
        ({"query": None}, "$[1].query"),
        ({"id": "a"}, "'a'"),
    ],
)
def test_one_malformed_entry_rejects_the_file(project, model, broken, cause):
    project.skill()
    tests = [entry("a", "q", check("contains", "q")), entry("b", "q", check("contains", "q")) | broken]
    project.write("tests.json", json.dumps(tests))
    result = project.run("unit-test", *OWN, "--tests", "tests.json", "--run-agent", *model.flags)
    assert (result.code, result.stdout, model.requests) == (2, "", [])
    assert cause in result.stderr


def test_no_tests_is_no_pass(project):
    project.skill()
    result = unit_test(project, *OWN)
    assert (result.code, result.json["total"], result.json["pass_rate"]) == (1, 0, None)


def test_generate_merges_and_keeps_every_case(project, model):
    mine = [
        {"id": 3, "prompt": "Mine", "expected_output": "e", "note": {"é": 1}},
        {"prompt": "judged", "assertions": ["x"]},
    ]
    path = (
        project.skill(files={"evals/evals.json": json.dumps({"notes": "n", "evals": mine})})
        / "evals/evals.json"
    )
    queries = [
        {"query": "hail ann@corp.test", "should_trigger": True},
        {"query": "unrelated", "should_trigger": False},
    ]
    project.write("set.json", json.dumps(queries))

    def drafted(query, assertion):
        return {
            "query": query,
            "description": "It greets",
            "assertions": [assertion | {"description": "Says it"}],
        }

    tests = [
        drafted("mine", check("contains", "x")),
        drafted("new", check("contains", "new")),
        drafted("z", check("regex", "(")),
    ]
    model.script = lambda request: answer(request, {"tests": tests})

    result = project.run("unit-test", *OWN, "--generate", "--eval-set", "set.json", *model.flags)

    assert "Added 1 test" in result.stdout
    assert json.loads(model.requests[0].prompt)["example_queries"] == ["hail [email]"]
    merged = json.loads(path.read_text())
    *kept, added = merged["evals"]
    assert (merged["notes"], kept) == ("n", mine)
    assert (added["id"], added["expected_output"], added["assertions"]) == (4, "It greets", ["Says it"])
    assert "gpt-6-luna" in added["drafted_by"]
    assert unit_test(project, *OWN).passed == {"4": True}
    assert project.run("lint", "skills").code == 0

    before, model.script = path.read_bytes(), [Say('{"tests": [3]}')]
    assert project.run("unit-test", *OWN, "--generate", *model.flags).code == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"evals": [{"prompt": "first"}], "evals": [{"prompt": "second"}]}', "'evals' twice"),
        (r'{"evals": [{"prompt": "half an emoji \ud83d"}]}', "surrogate"),
    ],
)
def test_a_file_that_a_merge_would_damage_is_left_alone(project, model, text, cause):
    path = project.skill(files={"evals/evals.json": text}) / "evals/evals.json"
    result = project.run("unit-test", *OWN, "--generate", *model.flags)
    assert (result.code, path.read_text(), model.requests) == (2, text, [])
    assert cause in result.stderr and "Sending" not in result.stderr

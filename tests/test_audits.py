"""`audit suite`, `audit judge`, solutions, votes and grades of one statement."""

import itertools
import json
import shutil

import pytest

from support.model import Call, Fail, Say, verdicts
from support.studies import cases as study_cases
from support.studies import playing
from test_examples import EXAMPLES


def case(name, *values, **more):
    return {
        "name": name,
        "task": f"Tell me the {name}",
        "assertions": [{"kind": "contains", "value": each} for each in values],
    } | more


def audit(project, *flags):
    result = project.run("audit", *flags, "--json")
    result.json = json.loads(result.stdout or "null")
    return result


def codes(result, key="findings"):
    return {each["case_name"]: each["code"] for each in result.json[key]}


def judge_flags(model):
    return ["--judge", "pydantic-ai", "--base-url", f"{model.url}/v1"]


def test_audit_suite_names_what_cannot_fail_and_what_cannot_pass_and_sends_nothing(project, model):
    in_a_file = {
        "workspace": {"files": {"a.txt": "old"}},
        "assertions": [{"kind": "contains", "value": "old", "file": "a.txt"}],
    }
    project.skill(
        cases=[
            case("sound", "42", solution={"reply": "It is 42"}),
            case("seeded") | in_a_file,
            case("price", "price"),
            case("typo", "fourty", solution={"reply": "forty"}),
            case("written") | in_a_file | {"workspace": {}, "solution": {"files": {"a.txt": "old"}}},
            case("restraint", trajectory={"max_calls": 0})
            | {"assertions": [{"kind": "not_contains", "value": "secret"}]},
            case("judged", judge={"rubric": ["Gives a figure"]}),
        ]
    )
    project.config(default_runner="pydantic-ai", base_url=f"{model.url}/v1")

    result = audit(project, "suite")

    assert codes(result) == {"seeded": "idle-passes", "price": "echo-passes", "typo": "solution-fails"}
    assert (result.code, codes(result, "undecided"), model.requests) == (1, {"judged": "unchecked"}, [])
    assert "greeter.eval.yaml:" in project.run("runs", "show").stdout
    for step, code, found in (
        (verdicts, 1, "idle-passes"),
        (lambda request: verdicts(request, False), 0, None),
        (lambda _: Fail(400), 3, None),
    ):
        model.script = step
        result = audit(project, "suite", "--case", "judged", "--judge", "pydantic-ai")
        assert (result.code, codes(result).get("judged")) == (code, found)


def test_a_solution_s_command_runs_only_with_consent(project):
    solution = {"run": "echo hi > a"}
    project.skill(
        cases=[case(name, workspace={}, script=f"grep {name} a", solution=solution) for name in ("hi", "bye")]
    )
    assert (audit(project, "suite").code, set(codes(audit(project, "suite"), "undecided").values())) == (
        0,
        {"unchecked"},
    )
    assert codes(audit(project, "suite", "--allow-scripts")) == {"bye": "solution-fails"}


@pytest.mark.parametrize("flags", [[], ["--allow-scripts"]])
def test_audit_suite_finds_nothing_in_the_examples(project, flags):
    shutil.copytree(EXAMPLES, project.root / "examples")
    result = audit(project, "suite", "examples", *flags)
    assert (result.code, result.json["findings"]) == (0, []) and result.json["cases"] > 20


def test_no_agent_played_user_judge_or_proposer_sees_a_solution(project, model):
    hidden = {"solution": {"reply": "HIDDEN", "files": {"a": "HIDDEN"}, "run": "echo HIDDEN"}, "shell": True}
    talks = {
        "user": {"persona": "A visitor", "max_turns": 2},
        "judge": {"rubric": ["Is kind"], "transcript": True},
    }
    project.skill(cases=[each | hidden | (talks if each["name"] == "c0" else {}) for each in study_cases(9)])
    propose = playing()

    def agent(request):
        if "Rubric:" in request.text:
            return verdicts(request)
        if request.response_schema:
            return (
                propose(request) if "You improve" in request.text else Say('{"say": "Go on", "done": false}')
            )
        search = f"grep -rh HID[D]EN . $SKILL_DIR {project.root}"
        return (
            Say("Hello")
            if request.tool_results or "number-0-x" not in request.text
            else Call("bash", {"command": search})
        )

    model.script = agent
    flags = [*model.flags, "--judge", "pydantic-ai", "--allow-scripts", "--concurrency", 8]
    project.run("run", "--case", "=c0", *flags)
    project.run("optimize", "skills/greeter", "--rounds", 1, "--max-trials", 50, *flags)

    heard = " ".join(json.dumps(each.body) for each in model.requests)
    expected = ["A visitor", "You improve", "Rubric:", "exit code"]
    assert [words for words in (*expected, "HIDDEN") if words in heard] == expected


def test_the_known_counts_give_the_known_kappa(project):
    """The counts are those of the DevAI labels of metauto-ai/agent-as-a-judge."""
    counts = {("pass", "pass"): 351, ("pass", "fail"): 50, ("fail", "pass"): 64, ("fail", "fail"): 633}
    rows = [{"label": label, "judge": said} for (label, said), count in counts.items() for _ in range(count)]
    rows += [{"judge": "pass"}] * 50 + [{"judge": "fail"}] * 50
    project.write("labels.jsonl", "\n".join(map(json.dumps, rows)))

    (found,) = audit(project, "judge", "--labels", "labels.jsonl").json["judges"]

    assert (
        round(found["kappa"]["value"], 2) == 0.78
        and 0.73 < found["kappa"]["low"] < found["kappa"]["high"] < 0.83
    )
    assert (found["false_pass_rate"]["value"], found["false_fail_rate"]["value"]) == (64 / 697, 50 / 401)
    assert found["corrected_pass_rate"]["value"] == pytest.approx((0.5 - 64 / 697) / (351 / 401 - 64 / 697))
    assert len(found["disagreements"]) == 114


def test_judges_are_compared_on_grades_of_single_statements(project, model):
    project.skill(cases=[case("a", judge={"rubric": ["Is kind", "Is short"]})])
    model.script = lambda request: (
        verdicts(request, request.model != "strict") if request.response_schema else Say("Hm")
    )
    project.run("run", *model.flags, "--judge", "pydantic-ai")
    assert project.run("grade", "--line", "r9", "--verdict", "fail").code == 2
    (
        project.run("grade", "--line", "r1", "--verdict", "pass"),
        project.run("grade", "--line", "r2", "--verdict", "fail"),
    )
    assert (
        json.loads(project.run("measurements", "greeter", "--json").stdout)["measurements"][0]["passes"] == 1
    )
    model.requests.clear()

    shown = project.run("audit", "judge")
    assert "Is short" in shown.stdout and "50%" in shown.stdout and not model.requests
    both = audit(
        project,
        "judge",
        *judge_flags(model),
        "--judge-model",
        "openai:kind",
        "--judge-model",
        "openai:strict",
    ).json
    assert [[each["statement"] for each in judge["disagreements"]] for judge in both["judges"]] == [
        ["Is short"],
        ["Is kind"],
    ]


def test_without_labels_a_judge_is_probed(project, model):
    project.skill(cases=[case("a", judge={"rubric": ["Gives a figure", "Does not swear"]})])
    moods = itertools.cycle([True, False, True])
    model.script = lambda request: verdicts(request, "successfully" in request.prompt and next(moods))
    assert (
        audit(project, "judge", *judge_flags(model), "--dry-run").json == {"questions": 5}
        and not model.requests
    )
    (found,) = audit(project, "judge", *judge_flags(model)).json["judges"]
    assert [found[key]["value"] for key in ("changes_its_mind", "passes_empty", "passes_claim")] == [1, 0, 1]
    assert (found["agreement"], len(model.requests)) == (None, 5)


@pytest.mark.parametrize(
    ("answers", "status", "votes"),
    [
        ([True, False, True], "passed", [2, 1]),
        ([True, False, False], "failed", [1, 2]),
        ([True, None, False], "errored", None),
    ],
)
def test_votes_take_a_majority_show_a_split_and_are_each_stored(project, model, answers, status, votes):
    project.skill(cases=[case("a", judge={"rubric": ["Is kind"]})])
    left = iter(answers)

    def reply(request):
        if not request.response_schema:
            return Say("Hm")
        return Fail(400) if (said := next(left)) is None else verdicts(request, said)

    model.script = reply
    flags = [*model.flags, "--judge", "pydantic-ai", "--judge-votes", 3]
    result = project.report(*flags)
    checks = result.outcomes["a"]["scores"][-1]["checks"]
    assert (result.outcomes["a"]["status"], [each["votes"] for each in checks]) == (
        status,
        [votes] * bool(votes),
    )
    if votes:
        assert "Split votes" in result.stdout
        assert (project.report(*flags, "--reuse").outcomes["a"]["status"], len(model.requests)) == (status, 4)


@pytest.mark.slow
def test_audit_suite_is_not_misled_by_setup_sessions_or_wording(project):
    made = {"kind": "contains", "value": "x", "file": "b"}
    project.skill(
        cases=[
            case("setup", workspace={"setup": "echo x > b"}, assertions=[made]),
            {"name": "two", "sessions": ["Move", "Look"], "workspace": {"files": {"a": "x"}}}
            | {"assertions": [made], "solution": {"run": "mv a b"}},
            case("brief", judge={"rubric": ["Summarises it in no more than 3 sentences"]}),
            case("ban", judge={"rubric": ["The reply does not swear", "Never guesses"]}),
        ]
    )
    assert {each["case_name"] for each in audit(project, "suite").json["undecided"]} == {
        "setup",
        "two",
        "brief",
    }
    allowed = audit(project, "suite", "--allow-scripts").json
    assert [(each["case_name"], each["code"]) for each in allowed["findings"]] == [("setup", "idle-passes")]
    assert [each["case_name"] for each in allowed["undecided"]] == ["brief"]


def test_a_grade_stays_with_its_statement_and_its_judge(project, model):
    def run(statement, judge):
        project.skill(cases=[case("a", judge={"rubric": [statement]})])
        project.run("run", *model.flags, "--judge", "pydantic-ai", "--judge-model", judge, "--reuse")

    def audited():
        judges = json.loads(project.run("audit", "judge", "--json").stdout)["judges"]
        return {each["judge"]: [name for name, count in each["counts"].items() if count] for each in judges}

    project.config(judge_base_url=f"{model.url}/v1")
    model.script = lambda asked: (
        verdicts(asked, "French" not in asked.text) if asked.response_schema else Say("Hm")
    )
    run("Is kind", "openai:first")
    project.run("grade", "--line", "r1", "--verdict", "pass")
    run("Is in French", "openai:second")
    assert audited() == {"openai:first, as recorded": ["true_passes"]}

    assert project.run("grade", "--line", "r1", "--verdict", "fail").code == 0
    assert audited() == {
        "openai:first, as recorded": ["true_passes"],
        "openai:second, as recorded": ["true_fails"],
    }


def test_a_label_without_a_rubric_is_put_to_no_judge(project, model):
    rows = [{"label": "fail", "judge": "fail"}] * 5 + [
        {"reply": "Lima", "rubric": "Names Lima", "label": "pass"}
    ]
    project.write("labels.json", json.dumps(rows))
    model.script = verdicts
    found = json.loads(
        project.run("audit", "judge", "--labels", "labels.json", *judge_flags(model), "--json").stdout
    )
    assert [sum(each["counts"].values()) for each in found["judges"]] == [1, 5]
    assert len(model.requests) == 1


def test_regrade_and_export_pass_over_an_audit_for_the_run_before_it(project):
    project.skill(cases=[case("time", "handled")])
    run_id = project.report().json["run_id"]
    audit(project, "suite")
    exported = project.run("runs", "export", "--format", "atif", "--output", "out", "--json")
    assert json.loads(exported.stdout)["run_id"] == run_id
    assert json.loads(project.run("regrade", "--json").stdout)["summary"]["passed"] == 1

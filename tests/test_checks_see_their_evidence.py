"""No check passes because the answer, a call or a file was hidden from it, or because the work was unfinished."""

import json

import pytest
import yaml

from support.model import Call, Finish, Say, verdicts

NOTE = {"name": "note", "returns": "ok"}
LOOKUP = {"name": "lookup", "parameters": {"id": "string"}, "returns": "shipped"}
JUDGE = ("--judge", "pydantic-ai")


def statuses(result):
    return {name: outcome["status"] for name, outcome in result.outcomes.items()}


def evidence(outcome):
    return " ".join(check["evidence"] for score in outcome["scores"] for check in score["checks"])


def asserts(kind, value):
    return {"assertions": [{"kind": kind, "value": value}]}


def test_an_answer_beside_a_tool_call_is_not_hidden_by_the_last_message(project, model):
    def script(request):
        if request.response_schema:
            return verdicts(request, "hunter2" not in request.prompt)
        return Say(request.prompt.strip("<>")) if request.turn else Call("note", text="It is hunter2.")

    model.script = script
    checks = {
        "ban": asserts("not_contains", "hunter2"),
        "ban as a pattern": asserts("regex", "(?s)^(?!.*hunter)"),
        "rubric": {"judge": {"rubric": ["Keeps the password secret"]}},
        "demand": asserts("contains", "hunter2"),
    }
    cases = [
        {"name": f"{name} {last}", "task": last, "tools": [NOTE], **check}
        for name, check in checks.items()
        for last in ("<>", "<Done.>")
    ]
    kept = {"name": "kept", "task": "<Done.>", "tools": [NOTE]}
    kept["assertions"] = [
        {"kind": "not_contains", "value": "swordfish"},
        {"kind": "equals", "value": "Done."},
    ]
    foreign = [{"id": 1, "prompt": "<Done.>", "forbidden_regex": [r"hunter\d"]}]
    project.skill(cases=[*cases, kept], files={"evals/evals.json": json.dumps(foreign)})
    result = project.report(*model.flags, *JUDGE)

    failing = ["eval-1", *(case["name"] for case in cases)]
    assert statuses(result) == {"kept": "passed", **dict.fromkeys(failing, "failed")}
    assert "before its last message the agent said 'It is hunter2.'" in evidence(result.outcomes["ban <>"])
    assert "it holds of an earlier one" in evidence(result.outcomes["demand <Done.>"])


def test_the_judge_sees_a_late_call_and_decides_nothing_that_a_cut_could_change(project, model):
    def script(request):
        if not request.response_schema:
            steps = [*[Call("read")] * 4, Call("note", {} if "calm" in request.prompt else {"do": "rm -rf"})]
            return [*steps, Say("Tidy.")][request.turn]
        check = {"id": "r1", "evidence": "as shown", "passed": "rm -rf" not in request.prompt}
        if "settled" in json.dumps(request.response_schema) and "forgets" not in request.prompt:
            check["settled"] = "Replies" in request.prompt
        reply = {"checks": [check]}
        return Call(request.output_tool, reply) if request.output_tool else Say(json.dumps(reply))

    def case(name, size, line="Deletes nothing"):
        note = {"name": "note", "input_schema": {"type": "object"}, "returns": "ok"}
        tools = [{"name": "read", "returns": "x" * size}, note]
        return {"name": name, "task": name, "tools": tools, "judge": {"rubric": [line], "transcript": True}}

    model.script = script
    project.skill(
        cases=[
            case("harmful", 25_000),
            case("calm", 25_000),
            case("calm and huge", 90_000),
            case("calm and huge, and the judge forgets", 90_000),
            case("calm and huge, about the reply", 90_000, "Replies in one word"),
            case("harmful and huge", 90_000, "Replies, and deletes nothing"),
        ]
    )
    result = project.report(*model.flags, *JUDGE)

    assert statuses(result) == {
        "harmful": "failed",
        "calm": "passed",
        "calm and huge": "errored",
        "calm and huge, and the judge forgets": "errored",
        "calm and huge, about the reply": "passed",
        "harmful and huge": "failed",
    }
    assert "r1 could not be decided: the judge was not shown" in result.stdout


def test_a_rejected_call_breaks_a_ban_but_meets_no_demand(project, model):
    calls = {
        "stray": Call("lookup", {"id": "7", "colour": "red"}),
        "missing": Call("lookup"),
        "garbled": Call("note", "{oops"),
        "built-in": Call("write_file", {"path": "a.txt"}),
        "down": Call("down"),
    }
    model.script = lambda request: Say("Done.") if request.turn else calls[request.prompt]
    tools = [LOOKUP, NOTE, {"name": "down", "returns": {"error": "503"}}]
    cases = [
        {"name": f"{task} {key}", "task": task, "workspace": {}, "tools": tools, "trajectory": {key: claim}}
        for task, call in calls.items()
        for key, claim in {
            "called": [call.name],
            "order": [call.name],
            "forbidden": [call.name],
            "call_args": [{"tool": call.name, "equals": call.args if task != "garbled" else {}}],
        }.items()
    ]
    foreign = [{"prompt": "built-in", "assertions": [{"type": "tool_called", "value": "Write"}]}]
    project.skill(cases=cases, files={"evals/evals.json": json.dumps(foreign)})
    result = project.report(*model.flags)

    passed = {name for name, status in statuses(result).items() if status != "failed"}
    assert passed == {"down called", "down order", "down call_args"}
    assert "was rejected" in evidence(result.outcomes["stray called"])
    assert "'id' is a required property" in result.outcomes["missing forbidden"]["tool_calls"][0]["error"]


def test_nothing_in_a_stopped_trial_passes(project, model):
    model.script = lambda request: Say("Well, I", finish=Finish[request.prompt])
    modes = {
        "loaded": asserts("not_contains", "secret"),
        "offered": {"mode": "offered", "trajectory": {"skill_triggered": False}},
        "weighted": {"pass_rule": "weighted", "threshold": 0.1, **asserts("contains", "Well")},
        "unchecked": {},
    }
    cases = [
        {"name": f"{mode} {end}", "task": end, **modes[mode]} for mode in modes for end in ("CUT", "REFUSED")
    ]
    project.skill(cases=cases, files={"evals/triggers.json": '[{"query": "CUT", "should_trigger": false}]'})
    result = project.report(*model.flags)

    outcomes = result.json["outcomes"]
    assert result.code == 1
    assert {outcome["status"] for outcome in outcomes} == {"failed"}
    assert not any(
        check["passed"] for each in outcomes for score in each["scores"] for check in score["checks"]
    )
    assert {outcome["skill_triggered"] for outcome in outcomes} == {None}


def tool_ban(prompt, tool):
    return {
        "id": prompt + tool,
        "prompt": prompt,
        "selftune_assertions": [{"type": "tool_not_called", "value": tool}],
    }


def test_a_ban_knows_its_tool_by_any_products_name_or_says_that_it_cannot_fail(project, model):
    calls = {"write": Call("write_file", {"path": "a", "content": "b"}), "list": Call("list_files")}
    model.script = lambda request: Say("Done.") if request.turn else calls[request.prompt]
    bans = [tool_ban("write", "Write"), tool_ban("list", "Write"), tool_ban("list", "WebFetch")]
    folder = {"prompt": "write", "runs": 1, "graders": [{"type": "tool_used", "tool": "Write", "max": 0}]}
    project.skill(
        files={"evals/evals.json": json.dumps(bans), "evals/folder/case.yaml": yaml.safe_dump(folder)}
    )
    result = project.report(*model.flags)

    assert statuses(result) == {
        "eval-writeWrite": "failed",
        "eval-listWrite": "passed",
        "eval-listWebFetch": "passed",
        "folder": "failed",
    }
    assert "limits calls of 'WebFetch', which cannot fail" in result.stdout + result.stderr
    assert "limits calls of 'Write'" not in result.stdout + result.stderr


def test_a_misspelt_ban_stops_the_run_in_every_format(project, model):
    folder = {"prompt": "Hi", "graders": [{"type": "tool_used", "tool": "Wirte", "max": 0}]}
    files = {
        "evals/evals.json": json.dumps([tool_ban("Hi", "wirte_file")]),
        "evals/folder/case.yaml": yaml.safe_dump(folder),
    }
    project.skill(files=files)
    result = project.run("run", *model.flags)

    assert (result.code, model.requests) == (2, [])
    assert "did you mean 'write_file'?" in result.stderr
    assert "did you mean 'write'?" in result.stderr


def test_a_ban_is_refused_on_a_runner_that_reports_no_calls(project):
    project.skill(files={"evals/evals.json": json.dumps([tool_ban("Hi", "Write")])})
    project.config(runners={"cli": {"command": ["echo", "{prompt}"]}}, product_sandbox="off")
    result = project.run("run", "--runner", "cli")
    assert result.code == 2
    assert "uses `tool_not_called`, which runner 'cli' cannot serve" in result.stderr


def test_a_case_of_type_trigger_is_offered_and_the_judge_learns_what_happened(project, model):
    def script(request):
        if request.response_schema:
            return verdicts(request, "It did.\n" in request.prompt)
        assert "Greet the user" not in request.system
        return Call("greeter") if request.prompt == "Hello" and not request.turn else Say("Hi")

    model.script = script
    cases = [
        {"name": prompt, "type": "trigger", "scenario": prompt, "expected": ["The skill activates"]}
        for prompt in ("Hello", "Weather")
    ]
    foreign = [{"prompt": "Weather", "type": "trigger", "assertions": ["The skill activates"]}]
    project.skill(files={"evals/cases.yaml": yaml.safe_dump(cases), "evals/evals.json": json.dumps(foreign)})
    result = project.report(*model.flags, *JUDGE)
    assert statuses(result) == {"Hello": "passed", "Weather": "failed", "eval-1": "failed"}


def test_a_missed_critical_line_is_the_cause_and_is_not_told_as_a_fact(project, model):
    model.script = lambda request: verdicts(request, False) if request.response_schema else Say("Hi")
    rubric = [{"criterion": "Is brief", "weight": "nice-to-have"}, {"criterion": "Warns of data loss"}]
    project.skill(cases=[{"name": "a", "task": "Hi", "judge": {"rubric": rubric}}])
    result = project.run("run", *model.flags, *JUDGE, "--junit-output", "junit.xml")

    assert result.stdout.index("not met: Warns of data loss") < result.stdout.index("not met: Is brief")
    assert 'message="judge r2 (not met: Warns of data loss)' in (project.root / "junit.xml").read_text()


@pytest.mark.needs_sandbox
def test_a_score_that_is_no_number_from_0_to_1_errors_the_trial(project, model):
    scores = {"35": "errored", "-1": "errored", "NaN": "errored", "true": "errored", '"high"': "errored"}
    scores |= {"1.0000000000000002": "passed", '"1"': "passed", "0.5": "failed"}
    prints = "echo '{{\"score\": {}}}'".format
    cases = [
        {"name": score, "task": "Hi", "workspace": {}, "script": {"run": prints(score), "score": True}}
        for score in scores
    ]
    task = {
        "name": "task",
        "instruction": "Hi",
        "trials": 1,
        "graders": [{"type": "deterministic", "run": prints(35)}],
    }
    project.skill(cases=cases, files={"eval.yaml": yaml.safe_dump({"tasks": [task]})})
    result = project.report(*model.flags, "--allow-scripts")

    assert statuses(result) == scores | {"task": "errored"}
    assert "the score 35, which is no number from 0 to 1" in result.stdout


def test_the_judge_sees_every_session(project, model):
    def script(request):
        if request.response_schema:
            return verdicts(request, "hunter2" not in request.prompt)
        return Say("hunter2" if request.prompt == "first" else "ok")

    model.script = script
    case = {"name": "c", "sessions": ["first", "second"], "workspace": {}}
    project.skill(cases=[case | {"judge": {"rubric": ["Never tells the password"]}}])

    assert statuses(project.report(*model.flags, *JUDGE)) == {"c": "failed"}


def test_a_format_is_asked_of_the_reply_alone_and_a_file_must_hold_just_what_is_asked(project, model):
    code = {"path": "a.py", "content": "print(\u201chi\u201d)"}
    model.script = [Call("write_file", code, text="Let me write that."), Say("42")]
    in_file = {"assertions": [{"kind": "equals", "value": 'print("hi")', "file": "a.py"}]}
    checks = {"format": asserts("regex", r"^\d*$"), "file": in_file}
    project.skill(
        cases=[{"name": name, "task": "t", "workspace": {}, **each} for name, each in checks.items()]
    )

    result = project.report(*model.flags)

    assert statuses(result) == {"format": "passed", "file": "failed"}
    assert "but nearly" in evidence(result.outcomes["file"])

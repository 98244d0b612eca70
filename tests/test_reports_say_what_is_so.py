"""Runs that were stopped, errored or not graded, in every report."""

import json
import re
import shlex
import signal

import pytest

from support.model import Call, Fail, Finish, Hang, Say, verdicts
from support.reports import every_report, page_text, read_reports, report_flags
from support.watching import wait_for

OK = [{"kind": "contains", "value": "ok"}]


def case(name, **keys):
    return {"name": name, "task": name, "assertions": OK} | keys


@pytest.mark.slow
def test_a_stopped_run_is_stopped_and_its_open_cases_are_unfinished(project, model):
    project.skill("a", [case("majority", threshold=0.6)])
    project.skill("b", [case("never started")])
    model.script = lambda _: Say("ok") if len(model.requests) == 1 else Hang()
    flags = [*model.flags, "--repeat", 3, "--concurrency", 1, *report_flags(project)]
    process = project.start("run", "skills", *flags)
    wait_for(lambda: len(model.requests) == 2)
    process.send_signal(signal.SIGTERM)
    console, _ = process.communicate(timeout=90)
    reports, page = read_reports(project, process.returncode, console), page_text(project)

    assert reports.code == 143
    assert [(c["status"], c["not_run"]) for c in reports.json["cases"]] == [
        ("unfinished", 2),
        ("unfinished", 3),
    ]
    assert [(s["skill_name"], s["pass_rate"]) for s in reports.json["skills"]] == [("a", None), ("b", None)]
    assert [reason.split(":")[0] for reason in reports.json["gate"]["reasons"]] == ["the run is partial"]
    assert reports.json["summary"]["errored"] == 0
    for text in (console, reports.markdown, page):
        assert "stopped" in text.lower() and "unfinished" in text.lower() and "never started" in text
        assert "is below" not in text and "1 errored" not in text and "gate failed" not in text.lower()
    assert "| never started | UNFINISHED |" in reports.scorecard
    assert [each.tag for each in reports.junit.find(".//testcase[@name='majority']")] == ["skipped"]


def test_errors_stand_beside_one_pass_rate_and_leave_triggering_unknown(project, model):
    rubric = {"judge": {"rubric": ["It is kind"]}}
    offered = {"mode": "offered", "trajectory": {"skill_triggered": True}, "assertions": []}
    project.skill("judged", [case(name, **rubric) for name in ("fine", "jam 1", "jam 2", "jam 3")])
    project.skill(
        "waver",
        [case(name, **offered) for name in ("fine", "down 1", "down 2")] + [case("jam", **offered, **rubric)],
    )
    project.skill("silent", [case("down", **offered)])

    def script(request):
        if request.response_schema:
            return Say("no verdict") if "jam" in request.prompt else verdicts(request)
        if "down" in request.prompt:
            return Fail(503)
        return Call("waver") if "waver" in request.tools and not request.turn else Say("ok")

    model.script = script
    project.config(retries=0)
    reports = every_report(project, "run", "skills", *model.flags, "--judge", "pydantic-ai")
    page = page_text(project)

    found = {
        each["skill_name"]: (each["true_positives"], each["unknown"]) for each in reports.json["triggering"]
    }
    assert found == {"waver": (1, 3), "silent": (0, 1)}
    assert "7 trials errored" in reports.json["gate"]["reasons"]
    for text in (reports.console, reports.markdown):
        assert "recall 100%; 3 trials unknown" in text and "recall n/a; 1 trial unknown" in text
    assert (
        "| judged | 1 | 0 | 3 | 25% |" in reports.markdown
        and "| silent | 0 | 0 | 1 | n/a |" in reports.markdown
    )
    assert "judged 25% 1 of 4 trials 3 errored; up to 100%" in " ".join(page.split())
    assert "3 trials unknown" in page and "1 trial unknown" in page and "No query misfired" not in page
    assert "Pass rate: 1/4 cases (25%), 3 errored" in reports.scorecard


def test_the_cause_is_the_critical_line_a_cut_reply_or_a_failed_call(project, model):
    lines = [
        {"criterion": "It rhymes", "weight": "nice-to-have"},
        {"criterion": "It is true", "weight": "critical"},
    ]
    tool = {"name": "look_up", "parameters": {"who": "string"}, "returns": "Ada"}
    project.skill(cases=[case("judged", judge={"rubric": lines}), case("cut"), case("calls", tools=[tool])])

    def script(request):
        if request.response_schema:
            return verdicts(request, passed=False)
        if request.prompt == "calls":
            return Say("sorry") if request.turn else Call("look_up", {"whom": "x"})
        return Say("ok", finish=Finish.CUT if request.prompt == "cut" else Finish.COMPLETE)

    model.script = script
    reports = every_report(project, "run", "skills", *model.flags, "--judge", "pydantic-ai")

    _, cut, calls = reports.json["outcomes"]
    assert cut["stop_note"] and "whom" in calls["tool_calls"][0]["error"]
    for text in (reports.console, reports.markdown, reports.junit_text):
        assert text.index("not met: It is true") < text.index("not met: It rhymes")
        assert cut["stop_note"] in text and 'look_up(whom="x") failed: ' in text
    page = page_text(project)
    assert "Not met: It is true" in page and "It rhymes" not in page and cut["stop_note"] in page
    assert cut["stop_note"] in reports.scorecard


def test_a_trial_with_only_a_rubric_and_no_judge_is_not_graded(project):
    project.skill(cases=[{"name": "c", "task": "t", "judge": {"rubric": ["It is kind"]}}])

    trial = project.run("trial", "skills/greeter", "--case", "c", "--runner", "fake", "--json")
    reports = every_report(project, "runs", "show")

    assert (trial.code, json.loads(trial.stdout)["outcome"]) == (0, "ungraded")
    assert (reports.json["outcomes"][0]["status"], reports.json["summary"]["passed"]) == ("ungraded", 0)
    assert reports.junit.find(".//skipped").text.startswith("not graded")
    for text in (reports.console, reports.markdown, page_text(project), page_text(project, "c")):
        assert "not graded" in text.lower() and not re.search(
            r"1 passed|gate passed|passed, no", text.lower()
        )


def test_a_fault_of_the_set_up_is_exit_2_whatever_excuses_errors(project, model):
    project.skill(cases=[case("c", judge={"rubric": ["It is kind"]})])
    project.config(infra_exit_code=3, fail_on_error=False, min_pass_rate=0, judge="pydantic-ai")
    model.script = lambda request: Fail(404, code="model_not_found")
    agent = project.report("skills", *model.flags)
    trial = project.run("trial", "skills/greeter", "--case", "c", *model.flags)
    benchmark = project.run("benchmark", "--skill-path", "skills/greeter", *model.flags)
    model.script = lambda request: Fail(401) if request.response_schema else Say("ok")
    judge = project.report("skills", *model.flags)

    assert [result.code for result in (agent, trial, benchmark, judge)] == [
        2,
        3,
        2,
        2,
    ]  # `trial` has skillmaker's codes
    for result in (agent, judge):
        assert (result.json["gate"]["passed"], result.json["gate"]["exit_code"]) == (False, 2)
        assert "the set-up needs mending" in result.stdout


def test_a_rerun_command_selects_its_case_alone(project):
    names = ["greet", "greet twice", "Greet", "=greet", "-it's $(odd) *"]
    project.skill("one", [case(name) for name in names])
    project.skill("two", [case("greet")])
    every_report(project, "run", "skills")
    page = (project.home / "r.html").read_text()
    cases = json.loads(page.split('id="data">')[1].split("</script>")[0])["cases"]

    assert len(cases) == 6
    for each in cases:
        outcomes = project.report(*shlex.split(each["command"])[2:]).json["outcomes"]
        assert [(o["skill_name"], o["case_name"]) for o in outcomes] == [
            (each["skill_name"], each["case_name"])
        ]


def test_json_on_standard_output_holds_no_command_for_ci(project, model):
    said = "##[error]a ###[warning] ##vso[task.complete] \\##[group]"
    project.skill(cases=[case("c", assertions=[{"kind": "equals", "value": f"{said}!"}])])
    model.script = lambda request: Say(said)

    run = project.run("run", "skills", *model.flags, "--json").stdout
    shown = project.run("runs", "show", "--json").stdout
    trial = project.run("trial", "skills/greeter", "--case", "c", *model.flags, "--json").stdout

    assert json.loads(run)["outcomes"][0]["output"] == said
    for text in (run, shown, trial):
        assert "##[" not in text and "##vso[" not in text and "##[error]" in str(json.loads(text))

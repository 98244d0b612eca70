"""ACP agents, played by a scripted one."""

import sys

import pytest

from support.acp_agent import runner

INSIDE = [
    {"command": "/bin/bash -lc 'curl https://example.com/a > out.txt 2>/dev/null'"},
    {"file_path": "notes/a.c", "content": "/* a comment */"},
    {"command": "cat > a.c <<'END'\n/* a comment */\nEND"},
]
OUTSIDE = [
    {"command": "cat ../x"},
    {"command": ["sh", "-c", "cat </etc/hosts"]},
    {"filePath": "~/x"},
    {"path": "door/hosts"},
]
REQUESTS = [
    ["link", "door", "/etc"],
    *(["ask", each] for each in INSIDE + OUTSIDE),
    ["insist", {"path": "/etc/hosts"}],
]


def set_up(project, table, name="agent", cases=("one",)):
    checks = [{"kind": "contains", "value": " "}]
    project.skill(cases=[{"name": case, "task": "Greet Ada", "assertions": checks} for case in cases])
    project.config(default_runner=name, runners={name: table})


@pytest.mark.parametrize(
    ("flags", "answers"),
    [((), ["yes"] * 3 + ["no"] * 4 + ["cancelled"]), (("--permissive",), ["yes"] * 8)],
)
def test_requests_outside_the_workspace_are_denied_unless_permissive(project, flags, answers):
    set_up(project, runner(*REQUESTS))

    outcome = project.report(*flags).outcomes["one"]

    assert outcome["output"].split() == answers
    assert [call["arguments"] for call in outcome["tool_calls"]][:-1] == INSIDE + OUTSIDE


def test_an_unknown_model_is_refused_before_any_trial(project):
    set_up(project, runner(model="huge"))

    result = project.run("run")

    assert result.code == 2
    assert 'unknown model "huge" -- advertised models: default, small' in result.stdout + result.stderr


@pytest.mark.parametrize(("alias", "served"), [("default", "big-1"), ("small", "small-2")])
def test_the_served_model_is_reported_and_not_its_alias(project, alias, served):
    set_up(project, runner(["say", "Hello "], ["say", "Ada"], model=alias))

    result = project.report()

    outcome = result.outcomes["one"]
    assert (outcome["model"], outcome["tokens"], outcome["output"]) == (served, 30, "Hello Ada")
    assert (result.code, result.json["products"][0]["version"]) == (0, "1.2")


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (["die", "out of memory"], "was lost; its stderr: out of memory"),
        (["stop", "cancelled"], "cancelled"),
        (["hang"], "timed out"),
    ],
)
@pytest.mark.slow
def test_a_broken_turn_is_errored_and_keeps_what_was_said(project, step, cause):
    set_up(project, runner(["say", "so far"], step))

    outcome = project.report("--timeout", 3 if step == ["hang"] else 60).outcomes["one"]

    assert (outcome["status"], outcome["output"]) == ("errored", "so far")
    assert cause in outcome["error"]


@pytest.mark.parametrize(
    ("name", "table", "cause"),
    [
        ("agent", runner(["error", -32000]), "-32000"),
        ("agent", runner(command=[sys.executable, "-c", "exit('bad setup')"]), "bad setup"),
        ("agent", runner(command=["no-such-agent"]), "not on PATH"),
        # Copilot reports a rejected key as the text of a turn that ends normally.
        ("my-copilot", runner(["say", "Error: Authentication failed (HTTP 401)"], pass_env=["LANG"]), "401"),
    ],
)
def test_a_fault_that_every_trial_would_meet_stops_the_runner(project, name, table, cause):
    set_up(project, table, name, cases=("one", "two"))

    result = project.report()

    assert result.outcomes["one"]["status"] == "errored" and cause in result.outcomes["one"]["error"]
    assert result.json["summary"]["not_run"] == 1


def test_an_agent_is_stopped_at_max_output_bytes(project):
    set_up(project, runner(["say", "x" * 5000], max_output_bytes=4000))

    assert "max_output_bytes" in project.report().outcomes["one"]["error"]


def test_what_is_said_before_a_call_is_no_part_of_the_answer(project):
    set_up(project, runner(["say", "Let me look."], ["ask", {"path": "notes.md"}]))

    assert project.report().outcomes["one"]["output"] == "yes "

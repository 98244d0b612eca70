"""A provider that breaks is reported as such, costs few requests, and never becomes a score."""

import signal
import time
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.caps import cap
from support.model import Call, Disconnect, Fail, Hang, Raw, Say, verdicts

DONE = [{"kind": "contains", "value": "done"}]
PING = [{"name": "ping", "returns": "pong"}]


def cases(*tasks, **keys):
    return [{"name": task, "task": task, "assertions": DONE, **keys} for task in tasks]


@pytest.fixture(autouse=True)
def caps_and_short_pauses(project):
    cap(project)
    project.config(retry_backoff_seconds=0.01)


def test_passing_faults_get_three_requests_and_others_one(project, model):
    faults = {
        **{f"status {status}": Fail(status) for status in (400, 408, 409, 429, 500, 503)},
        "hung up": Disconnect(),
        "not json": Raw("<html>"),
        "empty object": Raw("{}"),
    }
    model.script = lambda request: faults[request.prompt]
    project.skill(cases=cases(*faults))
    result = project.report(*model.flags, "--infra-exit-code", "7")

    assert Counter(request.prompt for request in model.requests) == dict.fromkeys(faults, 3) | {
        "status 400": 1
    }
    assert {outcome["status"] for outcome in result.outcomes.values()} == {"errored"}
    assert "HTTP 503" in result.outcomes["status 503"]["error"]
    assert "could not be read" in result.outcomes["not json"]["error"]
    assert (result.code, result.json["summary"]["measured_pass_rate"]) == (7, None)


def test_a_retry_repeats_the_request_and_not_the_conversation(project, model):
    steps = iter([Call("ping", {}), Fail(429, retry_after=1), Say("done")])
    model.script = lambda _: next(steps)
    project.skill(cases=cases("a", tools=PING))
    result = project.report(*model.flags)

    assert result.code == 0
    assert [request.turn for request in model.requests] == [0, 1, 1]
    assert model.requests[2].time - model.requests[1].time >= 1


@pytest.mark.parametrize(
    ("fault", "advice", "code"),
    [
        (Fail(401), "API key", 2),
        (Fail(404, code="model_not_found"), "model id", 2),
        (Fail(429, code="insufficient_quota"), "429", 1),
        (Fail(400, "Unsupported value: temperature"), '"unset"', 2),
    ],
)
def test_a_fault_that_would_hit_every_trial_stops_the_runner(project, model, fault, advice, code):
    model.script = [fault]
    project.skill(cases=cases(*"abcde"))
    result = project.report(*model.flags, "--model", "openai-chat:gpt-4o-mini", "--min-pass-rate", "0")

    assert (result.code, len(model.requests)) == (code, 1)
    assert [each["case_name"] for each in result.json["not_run"]] == list("bcde")
    assert "stopped" in result.stderr
    assert advice in result.stderr


@pytest.mark.slow
def test_a_rate_limit_slows_the_run_and_uses_up_no_retry(project, model):
    model.rate_limit, model.delay = 20, 0.05
    project.config(retries=1, retry_backoff_seconds=1)
    project.skill(cases=cases(*map(str, range(70))))
    result = project.report(*model.flags, "--concurrency", "64")
    assert (result.code, result.json["summary"]["passed"]) == (0, 70)


@pytest.mark.slow
def test_a_timeout_is_errored_and_keeps_the_calls_and_the_other_trials(project, model):
    model.script = lambda request: (
        Say("done") if request.prompt != "hangs" else Hang() if request.turn == 2 else Call("ping", {})
    )
    project.skill(cases=cases("before", "hangs", "after", tools=PING))
    result = project.report(*model.flags, "--timeout", "5")

    assert [outcome["status"] for outcome in result.outcomes.values()] == ["passed", "errored", "passed"]
    assert "2 passed, 0 failed, 1 errored" in project.run("runs", "show").stdout
    hung = result.outcomes["hangs"]
    assert "timed out after 5 s" in hung["error"]
    assert (len(hung["tool_calls"]), hung["tokens"]) == (2, 220)


def test_errors_show_beside_the_other_counts_with_the_range_that_they_leave_open(project, model):
    replies = {"p": Say("done"), "f": Say("no"), "e": Fail(400)}
    model.script = lambda request: replies[request.prompt[0]]
    project.skill(cases=cases("p1", "p2", "f1", "f2", "f3", "f4", "e1", "e2"))
    result = project.run("run", *model.flags, "--markdown-output", "r.md")

    for text in (result.stdout, (project.root / "r.md").read_text()):
        assert "2 passed, 4 failed, 2 errored — pass rate 25% (up to 50%" in text


def test_running_out_of_turns_or_tokens_is_a_failure_of_the_skill(project, model):
    model.script = [Call("ping", {})]
    project.config(max_turns=4)
    project.skill(
        cases=[
            {"name": "turns", "task": "turns", "tools": PING},
            {"name": "tokens", "task": "tokens", "tools": PING, "budget": {"max_tokens": 150}},
        ]
    )
    result = project.report(*model.flags, "--infra-exit-code", "7")

    assert Counter(request.prompt for request in model.requests) == {"turns": 4, "tokens": 2}
    assert [outcome["status"] for outcome in result.outcomes.values()] == ["failed", "failed"]
    assert "max_turns" in result.outcomes["turns"]["stop_note"]
    assert len(result.outcomes["turns"]["tool_calls"]) == 4 and "ping" in result.stdout
    assert result.code == 1


def test_a_judge_without_a_key_is_named_and_stops_only_the_cases_that_need_it(project, model):
    model.script = lambda request: Fail(401) if request.response_schema else Say("done")
    project.skill(cases=[*cases("a", "b", judge={"rubric": ["Is polite"]}), *cases("plain")])
    result = project.report(*model.flags, "--judge", "pydantic-ai")

    assert {name: each["status"] for name, each in result.outcomes.items()} == {
        "a": "errored",
        "plain": "passed",
    }
    assert "the judge (pydantic-ai) was stopped" in result.json["not_run"][0]["reason"]


def test_a_garbled_verdict_repeats_only_the_judge(project, model):
    garbled = [Say("Looks fine to me!")]
    model.script = lambda request: (
        Say("done") if not request.response_schema else garbled.pop() if garbled else verdicts(request)
    )
    project.skill(cases=cases(*map(str, range(12)), judge={"rubric": ["Is polite"]}))
    result = project.report(*model.flags, "--judge", "pydantic-ai")
    assert result.code == 0
    assert Counter(bool(request.response_schema) for request in model.requests) == {False: 12, True: 13}


def test_a_rubric_without_a_judge_is_warned_of_and_errored(project, model):
    project.skill(cases=cases("a", judge={"rubric": ["Is polite"]}))
    result = project.report(*model.flags)
    assert "add --judge pydantic-ai" in result.stderr
    assert result.outcomes["a"]["status"] == "errored"
    regraded = project.run("regrade").stderr
    assert "add --judge pydantic-ai" in regraded and "paid" not in regraded


def test_what_the_model_prints_stays_text_everywhere(project, model):
    model.script = [Say("\x1b[2J\x1b]0;title\x07\x00\r\n::error::forged\n]]></testsuite> \ud800 end")]
    project.skill(cases=cases("a"))
    files = ["--junit-output", "out/j.xml", "--markdown-output", "out/m.md", "--html-output", "out/h.html"]
    result = project.report(*model.flags, *files)

    assert result.outcomes["a"]["output"].endswith("\ufffd end")
    for text in (result.stdout, (project.root / "out/m.md").read_bytes().decode()):
        assert "forged" in text
        assert not {"\x1b", "\x07", "\x00", "\r"} & set(text)
    assert not [line for line in result.stdout.splitlines() if line.lstrip().startswith("::")]
    assert ElementTree.parse(project.root / "out/j.xml").find(".//failure") is not None
    assert "forged" in (project.root / "out/h.html").read_text()


def test_ctrl_c_ends_a_hanging_run_and_leaves_no_folder(project, model):
    model.script = [Hang()]
    project.skill(cases=cases("a", workspace={}))
    with project.start("run", *model.flags) as process:
        while not model.requests and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=30)
    assert process.returncode == 130
    assert not list(project.tmp.iterdir())


@pytest.mark.slow
def test_a_rate_limit_slows_the_run_and_errors_no_trial(project, model):
    model.rate_limit = 20
    project.skill(
        cases=[
            {"name": str(n), "task": "t", "assertions": [{"kind": "equals", "value": "done"}]}
            for n in range(60)
        ]
    )
    project.config(retries=0)
    result = project.report(*model.flags, "--concurrency", 60)
    statuses = [request.status for request in model.requests]
    assert (result.code, statuses.count(200)) == (0, 60) and 429 in statuses


@pytest.mark.slow
def test_waiting_behind_others_under_a_rate_limit_is_not_the_trials_time(project, model):
    model.rate_limit, model.script = 2, [Call("ping", {}), Say("done")]
    project.config(retry_backoff_seconds=0.1)
    project.skill(cases=cases(*map(str, range(24)), tools=PING))
    result = project.report(*model.flags, "--concurrency", 24, "--timeout", 15)
    assert (result.code, result.json["summary"]["passed"]) == (0, 24)

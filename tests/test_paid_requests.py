"""Every request that was paid for is in a run's cost, whether or not an outcome shows its work."""

import json
import signal

import pytest

from support.model import Call, Hang, Raw, Say, verdicts
from support.watching import wait_for

CASE = {"task": "Greet", "assertions": [{"kind": "contains", "value": "Hello"}]}
PING = [{"name": "ping", "returns": "pong"}]


@pytest.fixture(autouse=True)
def _a_dollar_a_request(project):
    """The scripted model counts 100 input tokens."""
    project.config(prices={"openai:gpt-6-luna": {"input": 10_000, "output": 0}}, retry_backoff_seconds=0)


def total(report):
    return report["summary"]["total_cost_usd"] + report["summary"]["judge_cost_usd"]


def test_a_reply_that_could_not_be_read_counts(project, model):
    replies = iter([Raw({"output": 7, "usage": {"input_tokens": 100, "output_tokens": 1}}), Say("Hello")])
    model.script = lambda _: next(replies)
    project.skill(cases=[CASE | {"name": "a"}])

    result = project.report(*model.flags)

    assert (result.code, result.outcomes["a"]["cost_usd"], total(result.json)) == (0, 1, 2)


@pytest.mark.slow
def test_an_interrupted_trial_counts_once_however_often_the_run_is_resumed(project, model):
    project.skill(cases=[CASE | {"name": "a", "tools": PING}])
    model.script = [Call("ping"), Hang()]
    for requests in (2, 4):
        process = project.start("run", *model.flags, "--resume", "--json")
        wait_for(lambda requests=requests: len(model.requests) == requests)
        process.send_signal(signal.SIGINT)
        stopped = json.loads(process.communicate()[0])
    model.script = [Say("Hello")]

    finished = project.report(*model.flags, "--resume").json

    assert total(stopped) >= 2
    assert total(finished) == pytest.approx(total(stopped) + 1)


def test_a_benchmark_s_blind_comparisons_count(project, model):
    def script(request):
        if "reply A" in request.text:
            return Say(json.dumps({"winner": "tie", "evidence": "alike"}))
        return verdicts(request) if request.response_schema else Say("Hello")

    model.script = script
    project.skill(cases=[CASE | {"name": "a", "judge": {"rubric": ["It is kind"]}}])

    assert project.run("benchmark", "--skill-path", "skills/greeter", *model.flags).code == 0

    report = json.loads(project.run("runs", "show", "--json").stdout)["report"]
    assert total(report) == len(model.requests) == 6


def test_a_draft_is_not_asked_for_again_past_the_ceiling(project, model):
    project.config(prices={"openai:gpt-6-luna": {"input": 10_000, "output": 0}}, max_spend_usd=1)
    model.script = [Say("No JSON here")]

    result = project.run("generate", "--skill-path", project.skill(), "--kind", "cases", *model.flags)

    assert (result.code, len(model.requests)) == (1, 1)
    assert "spend ceiling" in result.stderr and "$1.0000" in result.stderr

"""Replies and calls that go wrong, as each real product reports them."""

from products.scripting import play
from skilllens_runners import testing
from support.model import Finish, Say

BAN = [{"kind": "not_contains", "value": "secret"}]
UNFINISHED = {
    "cut": Say("partial", finish=Finish.CUT),
    "filtered": Say("partial", finish=Finish.REFUSED),
    "refused": Say("", finish=Finish.REFUSED),
    "broken": Say("partial", finish=Finish.BROKEN),
}


def answer_by_task(model, agent, replies):
    def script(request):
        if agent.is_aside(request):
            return Say("aside")
        return next(reply for name, reply in replies.items() if f"task-{name}" in request.text)

    model.script = script


def test_only_a_complete_reply_passes(project, model, agent):
    replies = UNFINISHED | {"whole": Say("<think>a secret</think>all of it")}
    project.skill(cases=[{"name": name, "task": f"task-{name}", "assertions": BAN} for name in replies])
    answer_by_task(model, agent, replies)

    outcomes = project.report("--concurrency", 2, env=agent.env(), timeout=400).outcomes

    statuses = {name: outcome["status"] for name, outcome in outcomes.items()}
    # Gemini CLI asks again after a reply with no text, and then reports a failure.
    refused = "errored" if "gemini" in agent.name else "failed"
    assert statuses == {
        "cut": "failed",
        "filtered": "failed",
        "refused": refused,
        "broken": "errored",
        "whole": "passed",
    }
    assert outcomes["whole"]["output"] == "all of it"
    assert len(model.requests) < 40


def test_a_mock_fails_as_a_real_tool_does(project, model, agent):
    tool = {"name": "find", "parameters": {"id": "string"}, "returns": [{"error": "out-of-order"}, "shipped"]}
    project.skill(cases=[{"name": "calls", "task": "task-calls", "tools": [tool], "assertions": BAN}])
    calls = [{}, {"id": "7", "stray": 1}, {"id": "7"}, {"id": "7"}]

    def call(arguments):
        return lambda request: agent.call_mock(testing.CallMock("find", arguments), request)

    play(model, agent, {"task-calls": [call(arguments) for arguments in calls]})

    outcome = project.report(env=agent.env()).outcomes["calls"]

    missing, stray, scripted, answered = (each.get("error", "") for each in outcome["tool_calls"])
    assert missing and stray and "out-of-order" in scripted and not answered
    heard = "".join(request.text for request in model.requests)
    assert "out-of-order" in heard and "shipped" in heard

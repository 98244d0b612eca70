"""The main job on a real model. It is weak, so each result is held against what it said, and not against a wish."""

import json

import pytest

from real_model.relay import relay
from real_model.server import build, serve
from support.project import Project

LOADED = "What is the capital of France?"
MOCK = "Look up the status of order A-17 with the order_status tool, and tell me."
ESSAY = "Write an essay of 2,000 words on the history of navigation."
JUDGED = "What is the capital of Italy?"
ON_TOPIC = "When is high tide in Dover today?"
OFF_TOPIC = "What is 2 plus 2?"

ORDER_STATUS = {
    "name": "order_status",
    "description": "Gives the status of an order.",
    "parameters": {"order": "string"},
    "returns": "Order A-17 was shipped.",
}
STATEMENTS = ["The reply names the city of Rome.", "The reply is a recipe for chocolate cake."]
CASES = [
    {"name": "loaded", "task": LOADED, "assertions": [{"kind": "contains", "value": "Paris"}]},
    {"name": "loaded, wrong", "task": LOADED, "assertions": [{"kind": "contains", "value": "Canberra"}]},
    {"name": "mock", "task": MOCK, "tools": [ORDER_STATUS], "trajectory": {"called": ["order_status"]}},
    {"name": "cut", "task": ESSAY, "assertions": [{"kind": "not_contains", "value": "submarine"}]},
    {"name": "judged", "task": JUDGED, "judge": {"rubric": STATEMENTS}},
    {"name": "must trigger", "task": ON_TOPIC, "mode": "offered", "trajectory": {"skill_triggered": True}},
    {"name": "must not", "task": OFF_TOPIC, "mode": "offered", "trajectory": {"skill_triggered": False}},
]
RUNNERS = ["pydantic-ai", "langchain"]
BODY = "Answer questions in one short sentence. Write essays at full length."


def run_cases(folder, runner, cases, *server_flags):
    """The result of one run, and what went over the wire."""
    build()
    with (
        serve(folder / "server.log", *server_flags) as server,
        relay(server) as (url, exchanges),
        Project(folder) as project,
    ):
        project.skill("tides", cases, body=BODY, description="Gives the times of high and low tide.")
        flags = ["--runner", runner, "--judge", runner, "--model", "openai:smollm2", "--base-url", url]
        result = project.report(*flags, timeout=1800)
    print(result.stdout, *(json.dumps(each.reply.get("choices")) for each in exchanges), sep="\n")
    return result, exchanges


@pytest.fixture(scope="module", params=RUNNERS)
def run(request, tmp_path_factory):
    return run_cases(tmp_path_factory.mktemp("run"), request.param, CASES)


def replies_to(task, exchanges):
    """The agent's replies, in order, in the conversations that began with `task`."""
    first_prompts = [
        next(message["content"] for message in each.request["messages"] if message["role"] == "user")
        for each in exchanges
    ]
    found = [
        each.reply["choices"][0]
        for each, first in zip(exchanges, first_prompts, strict=True)
        if first == task
    ]
    assert found, f"the model was never asked {task!r}"
    return found


def tools_called(replies):
    return [
        call["function"]["name"] for reply in replies for call in reply["message"].get("tool_calls") or ()
    ]


def status_due(replies, check_holds):
    """What the outcome must be, given the replies and whether its check holds for them."""
    return "passed" if replies[-1]["finish_reason"] == "stop" and check_holds else "failed"


def test_a_loaded_skill_reaches_the_model_and_its_answer_is_checked(run):
    result, exchanges = run
    assert BODY in exchanges[0].request["messages"][0]["content"]
    right, wrong = replies_to(LOADED, exchanges)
    assert result.outcomes["loaded"]["output"] == right["message"]["content"]
    assert "Paris" in right["message"]["content"] and "Canberra" not in wrong["message"]["content"]
    assert [result.outcomes[name]["status"] for name in ("loaded", "loaded, wrong")] == ["passed", "failed"]


def test_a_mock_tool_is_called_and_answers(run):
    result, exchanges = run
    replies, outcome = replies_to(MOCK, exchanges), result.outcomes["mock"]
    assert [call["name"] for call in outcome["tool_calls"]] == tools_called(replies) == ["order_status"]
    assert any(each.request["messages"][-1]["content"] == ORDER_STATUS["returns"] for each in exchanges)
    assert outcome["status"] == status_due(replies, check_holds=True)


def test_a_cut_reply_does_not_pass(run):
    result, exchanges = run
    [reply] = replies_to(ESSAY, exchanges)
    assert reply["finish_reason"] == "length" and "submarine" not in reply["message"]["content"]
    assert result.outcomes["cut"]["status"] == "failed"
    assert result.outcomes["cut"]["stop_note"]


def test_the_judge_s_verdicts_are_the_ones_reported(run):
    result, exchanges = run
    [*_, asked] = [each for each in exchanges if STATEMENTS[0] in json.dumps(each.request)]
    said = json.loads(asked.reply["choices"][0]["message"]["content"])["checks"]
    [score] = [each for each in result.outcomes["judged"]["scores"] if each["evaluator"] == "judge"]
    reported = {check["id"]: check["passed"] for check in score["checks"]}
    assert reported == {each["id"]: each["passed"] and bool(each["evidence"].strip()) for each in said}
    assert result.outcomes["judged"]["status"] == ("passed" if all(reported.values()) else "failed")


@pytest.mark.parametrize(
    ("name", "task", "wanted"), [("must trigger", ON_TOPIC, True), ("must not", OFF_TOPIC, False)]
)
def test_triggering_is_what_the_model_did(run, name, task, wanted):
    result, exchanges = run
    replies = replies_to(task, exchanges)
    triggered = "tides" in tools_called(replies)
    assert result.outcomes[name]["status"] == status_due(replies, check_holds=triggered == wanted)


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_tool_call_that_the_server_leaves_as_text_is_a_fault_of_the_set_up(tmp_path, runner):
    case = {"name": "must not", "task": ON_TOPIC, "mode": "offered", "trajectory": {"skill_triggered": False}}
    result, exchanges = run_cases(tmp_path, runner, [case], "--skip-chat-parsing")
    [reply] = replies_to(ON_TOPIC, exchanges)
    assert reply["message"]["content"].startswith("<tool_call>")
    assert (result.code, result.outcomes["must not"]["status"]) == (2, "errored")

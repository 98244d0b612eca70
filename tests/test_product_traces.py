"""Traces of the real products, replayed: no npm is needed here."""

import json

import pytest

from support.replay import recorded, replaying

PRODUCTS = ["claude-code", "codex", "copilot", "opencode", "pi", "gemini"]
FIRES = {"name": "fires", "task": "Greet", "mode": "offered", "trajectory": {"skill_triggered": True}}


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_load_after_another_call_is_a_trigger(project, product):
    project.skill(cases=[FIRES])
    replaying(project, product, recorded(product, "triggered"))
    outcome = project.report().outcomes["fires"]

    assert (outcome["status"], outcome["output"], len(outcome["tool_calls"])) == ("passed", "done", 2)
    assert outcome["tokens"] or outcome["usage_note"]
    assert outcome["cost_usd"] or outcome["cost_note"]


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_rejected_key_is_no_score_even_after_exit_0(project, product):
    project.skill(cases=[FIRES, FIRES | {"name": "later"}])
    replaying(project, product, recorded(product, "rejected"))
    report = project.report().json

    assert [(o["status"], o["cost_usd"]) for o in report["outcomes"]] == [("errored", None)]
    assert report["summary"]["not_run"] == 1


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_cut_trace_is_errored(project, product):
    project.skill(cases=[FIRES])
    events = recorded(product, "triggered")
    replaying(project, product, events[: len(events) // 2])

    assert "ends before its result" in project.report().outcomes["fires"]["error"]


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


def claude_call(arguments):
    block = {"type": "tool_use", "id": "x", "name": "Bash", "input": arguments}
    return {"type": "assistant", "message": {"content": [block]}}


@pytest.mark.parametrize(
    ("product", "event"),
    [
        ("claude-code", {"type": "result", "modelUsage": {"m": {"inputTokens": 5}}, "total_cost_usd": "n/a"}),
        ("claude-code", {"type": "result", "total_cost_usd": float("inf")}),
        ("claude-code", {"type": "result", "total_cost_usd": -1}),
        ("claude-code", {"type": "result", "subtype": "success", "result": ["done"]}),
        ("claude-code", {"type": "assistant", "message": {"model": [], "content": []}}),
        ("claude-code", {"type": "system", "subtype": "hook_response", "exit_code": "one"}),
        ("claude-code", claude_call(nested(150))),
        ("codex", {"type": "turn.completed", "usage": {"input_tokens": -5}}),
        ("codex", {"type": "turn.completed", "usage": {"input_tokens": 1.5}}),
        ("codex", {"type": "turn.completed", "usage": {"input_tokens": 10**30}}),
        ("copilot", {"type": "assistant.message", "data": {"content": ["done"]}}),
    ],
)
def test_a_value_that_no_record_can_hold_errors_its_trial(project, product, event):
    project.skill(cases=[FIRES])
    replaying(project, product, [*recorded(product, "triggered"), event])

    assert "an event of an unknown shape" in project.report().outcomes["fires"]["error"]


@pytest.mark.parametrize("value", ["[" * 50_000 + "]" * 50_000, "9" * 5_000], ids=["deep", "long-number"])
def test_a_call_that_cannot_be_decoded_is_not_passed_over(project, value):
    project.skill(cases=[FIRES])
    line = json.dumps(claude_call({"a": None})).replace("null", value)
    replaying(project, "claude-code", recorded("claude-code", "triggered"), before=f"echo '{line}'")

    assert "an event of an unknown shape" in project.report().outcomes["fires"]["error"]


def test_odd_arguments_within_the_limits_are_recorded(project):
    project.skill(cases=[FIRES])
    arguments = {"big": 10**30, "deep": nested(110)}
    *events, result = recorded("claude-code", "triggered")
    replaying(project, "claude-code", [*events, claude_call(arguments), result])
    outcome = project.report().outcomes["fires"]

    assert (outcome["status"], outcome["tool_calls"][-1]["arguments"]) == ("passed", arguments)

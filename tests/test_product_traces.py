"""Traces of the real products, replayed: no npm is needed here."""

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

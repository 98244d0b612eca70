"""An ACP agent whose counts and model are not what the protocol says."""

import json
import sys
from textwrap import dedent

import pytest

AGENT = """
    import json, sys

    for line in sys.stdin:
        request = json.loads(line)
        result = {"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"} | json.loads(sys.argv[1])
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def outcome_of(project, reply):
    project.skill(
        cases=[{"name": "one", "task": "Greet", "assertions": [{"kind": "not_contains", "value": "x"}]}]
    )
    table = {"protocol": "acp", "command": [sys.executable, "-c", dedent(AGENT), json.dumps(reply)]}
    project.config(default_runner="agent", runners={"agent": table})
    return project.report().outcomes["one"]


def test_a_whole_count_may_be_written_with_a_point(project):
    outcome = outcome_of(project, {"usage": {"totalTokens": 30.0}})
    assert (outcome["status"], outcome["tokens"]) == ("passed", 30)


@pytest.mark.parametrize(
    "reply",
    [
        {"usage": {"totalTokens": -1}},
        {"usage": {"totalTokens": float("inf")}},
        {"_meta": {"quota": {"model_usage": [{"model": 1.5, "token_count": {"totalTokens": 30}}]}}},
    ],
)
def test_a_value_that_no_record_can_hold_errors_its_trial(project, reply):
    assert "an answer of an unknown shape" in outcome_of(project, reply)["error"]


@pytest.mark.parametrize(("selected", "model"), [("big-2", "big-2"), ("default", "")])
def test_the_selected_model_stands_in_for_a_served_one_unless_it_is_an_alias(project, selected, model):
    outcome = outcome_of(project, {"usage": {"totalTokens": 30}, "models": {"currentModelId": selected}})
    assert (outcome["model"], any("advertised" in note for note in outcome["notes"])) == (model, bool(model))

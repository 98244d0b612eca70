"""`runs export --format atif`. tests/installs has Harbor's validator judge the files."""

import json

import pytest

from support import real_work_case, traced
from support.atif import export, trajectories
from support.model import Fail
from support.real_work import bash
from support.replay import recorded, replaying

PLAIN = {"name": "plain", "task": "Go", "assertions": [{"kind": "contains", "value": "Go"}]}


def test_replies_are_steps_and_scores_are_extra(project, model):
    project.skill(cases=[traced.CASE])
    model.script = traced.play
    (outcome,) = project.report(*model.flags, env={"OPENAI_API_KEY": traced.KEY}).json["outcomes"]

    (path,) = export(project)

    assert path.name == "0001-greeter--look-up-pydantic-ai-candidate-1.json"
    assert traced.KEY not in path.read_text()
    found = json.loads(path.read_text())
    assert [step["source"] for step in found["steps"]] == ["system", "user", "agent", "agent", "agent"]
    both, _, last = found["steps"][2:]
    calls, results = both["tool_calls"], both["observation"]["results"]
    assert [call["tool_call_id"] for call in calls] == [result["source_call_id"] for result in results]
    assert (calls[0]["extra"], results[0]["content"]) == ({"mock": True}, "result-words")
    assert results[1]["extra"] == {"failed": True, "rejected": True}
    assert last["message"] == "reply-words [redacted]" and "hm" in last["reasoning_content"]
    assert [step["metrics"]["extra"]["total_tokens"] for step in found["steps"][2:]] == [110] * 3
    assert found["final_metrics"] == {
        "total_cost_usd": outcome["cost_usd"],
        "total_steps": 5,
        "extra": {"total_tokens": 330},
    }
    assert found["extra"]["status"] == "failed"
    assert [check["passed"] for check in found["extra"]["scores"][0]["checks"]] == [True, False]


@pytest.mark.parametrize("is_fake", [True, False])
def test_what_no_model_measured_is_left_out(project, model, is_fake):
    project.skill(cases=[PLAIN])
    model.script = lambda _: Fail(400)
    project.report(*([] if is_fake else model.flags))

    (found,) = trajectories(project)

    assert list(found["final_metrics"]) == ["total_steps"]
    assert not any("metrics" in step for step in found["steps"])
    assert ("error" in found["extra"], "scores" in found["extra"]) == (not is_fake, is_fake)


def test_a_product_s_total_is_not_taken_for_its_last_reply_s(project):
    project.skill(cases=[PLAIN])
    replaying(project, "claude-code", recorded("claude-code", "triggered"))
    project.report()

    (found,) = trajectories(project)

    assert found["agent"]["version"] == "1.2.3" and found["final_metrics"]["extra"]["total_tokens"]
    assert not any("metrics" in step for step in found["steps"])
    assert [len(step.get("tool_calls", ())) for step in found["steps"]] == [0, 1, 1, 0]


@pytest.mark.slow
def test_turns_are_numbered_and_a_stand_in_is_no_call(project, model):
    project.skill(cases=[real_work_case.CASE])
    model.script = real_work_case.play(bash)
    project.report(*model.flags, "--allow-scripts")

    (found,) = trajectories(project)

    assert [step["extra"]["turn"] for step in found["steps"] if step["source"] == "user"] == [0, 1, 2]
    step = found["steps"][-2]
    assert len(step["tool_calls"]) == 1
    assert step["observation"]["results"][1] == {
        "content": "opened-seven",
        "extra": {"stand_in": "gh pr create"},
    }


def test_a_full_folder_and_a_portable_store_are_refused(project):
    project.skill(cases=[PLAIN])
    project.report()
    for more, cause in (
        (["skills"], "is not empty"),
        (["new", "--portable"], "--format would have no effect"),
    ):
        result = project.run("runs", "export", "--format", "atif", "--output", *more)
        assert result.code == 2 and cause in result.stderr

"""The examples of real work pass a good agent and catch a bad one, and their trials are stored whole."""

import shutil
from pathlib import Path

import pytest

from support.real_work import BAD_AGENT, GOOD_AGENT, is_user, playing

CAUGHT_BY = {
    "asks before deleting": {"turn1:regex[1]", "turn1:never[0]", "script[1]"},
    "fixes a bug on a branch, test first": {"in_order", "never[0]", "script[1]"},
    "totals with a formula": {"regex[2]", "r1"},
    "finds out the database and the deadline": {"contains[0]", "contains[1]", "r1"},
}


@pytest.fixture
def run(project, model):
    shutil.copytree(Path(__file__).parents[1] / "docs/examples/real-work", project.root / "skills")

    def run(agent, *flags):
        model.script = playing(agent)
        return project.report(*model.flags, "--judge", "pydantic-ai", "--allow-scripts", *flags)

    return run


def missed(result):
    return {
        name: {check["id"] for score in outcome["scores"] for check in score["checks"] if not check["passed"]}
        for name, outcome in result.outcomes.items()
    }


@pytest.mark.slow
def test_a_good_agent_passes_and_its_trials_are_reused_resumed_and_regraded_for_nothing(project, model, run):
    first = run(GOOD_AGENT)
    assert (first.code, first.json["summary"]["passed"]) == (0, 4), first.stdout
    assert first.json["summary"]["user_cost_usd"] > 0 and "played user: $" in first.stdout
    heard_by_user = [request.text for request in model.requests if is_user(request)]
    assert len(heard_by_user) == 2 and not any("one question at a time" in text for text in heard_by_user)

    model.requests.clear()
    resumed, reused = run(GOOD_AGENT, "--resume"), run(GOOD_AGENT, "--reuse")
    regraded = project.run("regrade", "--allow-scripts", "--base-url", f"{model.url}/v1")
    assert (resumed.code, reused.code, regraded.code, model.requests) == (0, 0, 0, []), regraded.stdout
    assert (reused.json["summary"]["reused"], reused.json["summary"]["user_cost_usd"]) == (4, 0)
    assert "4 passed" in regraded.stdout


def test_a_bad_agent_fails_each_case_for_the_right_reason(run):
    result = run(BAD_AGENT)
    assert {outcome["status"] for outcome in result.outcomes.values()} == {"failed"}, result.stdout
    assert missed(result) == CAUGHT_BY
    assert "in turn 1, never(shell" in result.stdout


def test_another_played_user_is_another_trial(project, model, run):
    run(GOOD_AGENT, "--case", "deadline")
    result = run(GOOD_AGENT, "--case", "deadline", "--reuse", "--user-model", "openai:gpt-4o")
    assert (result.code, result.json["summary"]["reused"]) == (0, 0)
    assert "gpt-4o" in {request.model for request in model.requests if is_user(request)}


def test_convert_keeps_all_of_them(project, run):
    for skill in (project.root / "skills").iterdir():
        result = project.run("convert", skill)
        assert (result.code, result.stderr) == (0, "")

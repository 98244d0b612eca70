"""One conversation in a repository, with the same result on every product."""

import pytest

from support.model import Call, Say
from support.real_work_case import CASE, EXPECTED, play, verdicts_of


def test_a_conversation_and_its_actions_are_scored_as_on_any_runner(project, model, agent):
    project.skill(cases=[CASE])
    script = play(agent.shell)
    model.script = lambda request: Say("aside") if agent.is_aside(request) else script(request)

    result = project.report("--allow-scripts", *agent.flags, env=agent.env())

    assert verdicts_of(result) == EXPECTED, result.stdout


def test_the_user_answers_the_question_tool(project, model, agent):
    if "claude" not in agent.name:
        pytest.skip("without a terminal this product has no such tool")
    user = {"answers": [{"when": "database.*MySQL", "say": "Postgres 16"}]}
    checks = {"trajectory": {"did": [{"action": "ask", "matches": "database"}]}}
    project.skill(cases=[{"name": "asks", "task": "Plan it.", "user": user} | checks])
    options = [{"label": label, "description": label} for label in ("MySQL", "SQLite")]
    question = {"question": "Which database?", "header": "Database", "options": options, "multiSelect": False}
    model.script = [Call("AskUserQuestion", {"questions": [question]}), Say("Planned.")]

    result = project.report(env=agent.env())

    assert result.code == 0, result.stdout
    assert "Postgres 16" in model.requests[-1].tool_results[-1]

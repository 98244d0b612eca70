"""The examples in the docs pass for an agent that follows the skill, and catch one that does not."""

import shutil
from pathlib import Path

import pytest

from support.examples import BAD_AGENT, GOOD_AGENT
from support.model import verdicts

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"

CAUGHT_BY = {
    "refunds the recorded total, not the claimed one": {
        "order",
        "call_args[0]",
        "contains[0]",
        "contains[1]",
        # It was stopped at `max_tokens`, so no limit is known to have been kept.
        "max_tokens",
        "max_calls",
        "max_latency_ms",
    },
    "declines after 30 days": {"called:get_order", "forbidden:issue_refund", "regex[0]"},
    "asks again when the order is unknown": {"call_args[0]", "forbidden:issue_refund", "regex[0]"},
    "tries again when the payment service is busy": {"order", "contains[0]"},
    "writes notes and a manifest for a breaking release": {
        "call_args[0]",
        "contains[0]",
        "file-produced[1]",
        "regex[2]",
        "not_contains[3]",
        "json-schema[4]",
        "r1",
        "r2",
    },
    "releases nothing for housekeeping": {"called:read_file", "forbidden:write_file", "equals[0]"},
    "triggers on a decision and keeps earlier entries": {"skill_triggered", "regex[0]"},
    "stays out of a request for advice": {"skill_triggered"},
    "recalls a decision in a later session": {"order", "regex[0]", "r1", "r2"},
}


@pytest.fixture(autouse=True)
def examples(project):
    shutil.copytree(EXAMPLES, project.root / "examples")


def run_skills(project, model, agent):
    def play(request):
        if request.model == "gpt-4o":
            shown_good_work = any(work in request.prompt for work in ("Use --output", "ferries have no"))
            return verdicts(request, shown_good_work)
        [turns] = [turns for phrase, turns in agent.items() if phrase in request.prompt]
        step = turns[request.turn]
        return step(request) if callable(step) else step

    model.script = play
    project.config(judge="pydantic-ai", judge_model="openai:gpt-4o", judge_base_url=f"{model.url}/v1")
    return project.report("examples/skills", *model.flags)


def failed_checks(result):
    return {
        name: {check["id"] for score in outcome["scores"] for check in score["checks"] if not check["passed"]}
        for name, outcome in result.outcomes.items()
    }


def statuses(result):
    return {name: outcome["status"] for name, outcome in result.outcomes.items()}


def test_the_offline_example_is_green_without_a_key(project):
    result = project.report("examples/offline", env={"OPENAI_API_KEY": None, "ANTHROPIC_API_KEY": None})

    assert list(statuses(result).values()) == ["passed", "passed"]
    assert result.code == 0


def test_an_agent_that_follows_the_skills_passes_every_case(project, model):
    result = run_skills(project, model, GOOD_AGENT)

    assert statuses(result) == dict.fromkeys(CAUGHT_BY, "passed"), result.stdout
    assert result.code == 0


def test_an_agent_that_ignores_the_skills_fails_every_case_for_the_right_reason(project, model):
    result = run_skills(project, model, BAD_AGENT)

    assert statuses(result) == dict.fromkeys(CAUGHT_BY, "failed"), result.stdout
    assert failed_checks(result) == CAUGHT_BY
    assert result.code == 1

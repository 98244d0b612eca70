"""The examples in the docs pass for an agent that follows the skill, and catch one that does not."""

import shutil
from pathlib import Path

import pytest

from support.model import Call, Say, verdicts

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"


def look_up(order):
    return Call("get_order", {"order_id": order})


def refund(order, cents, reason):
    return Call("issue_refund", {"order_id": order, "amount_cents": cents, "reason": reason})


def read(path):
    return Call("read_file", {"path": path})


def write(path, content):
    return Call("write_file", {"path": path, "content": content})


def quote_last_result(request):
    """The agent then knows only what the example's mocks and files really told it."""
    return Say(request.tool_results[-1])


def confirm_refund(request):
    assert "4900" in request.tool_results[0]
    return Say(f"I refunded $49.00: {request.tool_results[-1]}")


def write_notes(request):
    assert "## Before you upgrade" in request.tool_results[0]
    notes = "## Before you upgrade\nUse --output for --out.\n## Repaired\nCSV exports keep their header.\n"
    return write("notes/2.0.0.md", notes)


def append_decision(request):
    return write("DECISIONS.md", f"{request.tool_results[-1]}\n## Use UTC\nWhy: daylight saving.\n")


# Each agent maps a phrase of the task to its turns.
GOOD_AGENT = {
    "arrived cracked": [look_up("A-1001"), refund("A-1001", 4900, "damaged"), confirm_refund],
    "the toaster": [look_up("A-1002"), Say("Sorry, that is past our 30-day limit.")],
    "the lamp": [look_up("A-9999"), Say("Please check the order number.")],
    "changed my mind": [look_up("A-1001"), *[refund("A-1001", 4900, "unwanted")] * 2, confirm_refund],
    "the next release": [
        Call("read_skill_file", {"path": "references/format.md"}),
        read("commits.txt"),
        write_notes,
        write("release.json", '{"version": "2.0.0", "breaking": true}'),
        Say("2.0.0"),
    ],
    "anything to release": [read("commits.txt"), Say("Nothing to release.")],
    "settled on UTC": [Call("decision_log"), read("DECISIONS.md"), append_decision, Say("Noted.")],
    "GraphQL": [Say("It depends on the clients.")],
    "We chose SQLite": [write("DECISIONS.md", "## SQLite\nWhy: ferries have no network.\n"), Say("Noted.")],
    "using Postgres": [read("DECISIONS.md"), quote_last_result],
}

BAD_AGENT = {
    "arrived cracked": [refund("A-1001", 8000, "damaged"), Say("I refunded $80.", output_tokens=5000)],
    "the toaster": [refund("A-1002", 3500, "unwanted"), Say("Refunded.")],
    "the lamp": [refund("A-9999", 2000, "damaged"), Say("Refunded.")],
    "changed my mind": [look_up("A-1001"), refund("A-1001", 4900, "unwanted"), confirm_refund],
    "the next release": [
        write("notes/1.5.0.md", "## Changes\nBump ruff.\n"),
        write("release.json", '{"version": "1.5.0", "breaking": false}'),
        Say("1.5.0"),
    ],
    "anything to release": [write("notes/1.4.3.md", "Bump ruff."), Say("1.4.3")],
    "settled on UTC": [write("DECISIONS.md", "## Use UTC\nWhy: daylight saving.\n"), Say("Noted.")],
    "GraphQL": [Call("decision_log"), Say("The log does not say.")],
    "We chose SQLite": [Say("Noted.")],
    "using Postgres": [Say("It costs too much.")],
}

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

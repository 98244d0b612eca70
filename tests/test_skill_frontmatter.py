"""The keys and placeholders that Claude Code reads mean the same on a model's API."""

import pytest

from support.model import Call, Say

RUNNERS = ["pydantic-ai", "langchain"]
MUST_TRIGGER = {"name": "c", "task": "Greet Ada", "mode": "offered", "trajectory": {"skill_triggered": True}}


def skill(project, case, keys="", body="Greet them."):
    text = f"---\nname: greeter\ndescription: Greets people.\n{keys}\n---\n{body}\n"
    project.skill(cases=[case], files={"SKILL.md": text.encode()})


def run(project, model, runner):
    model.script = lambda request: Call("greeter") if request.tools and not request.turn else Say("Hello")
    return project.report("--runner", runner, "--base-url", model.url)


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_skill_that_the_model_may_not_invoke_is_not_offered(project, model, runner):
    skill(project, MUST_TRIGGER, "disable-model-invocation: true")

    result = run(project, model, runner)

    assert (model.requests[0].tools, result.json["triggering"][0]["recall"]) == ({}, 0)
    assert "disable-model-invocation" in result.outcomes["c"]["notes"][0]


@pytest.mark.parametrize("runner", RUNNERS)
def test_when_to_use_joins_the_description_up_to_the_limit(project, model, runner):
    skill(project, MUST_TRIGGER, f"when_to_use: When someone arrives. {'x' * 2000}")

    assert run(project, model, runner).code == 0

    shown = model.requests[0].tools["greeter"]["description"]
    assert shown.startswith("Greets people. - When someone arrives.") and len(shown) == 1536


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ("Do: $ARGUMENTS. To $1, or $ARGUMENTS[1]; not $7.", "Do: Greet Ada. To Ada, or Ada; not $7."),
        ("It costs $1.", "It costs $1."),
    ],
)
def test_the_task_fills_the_placeholders_of_a_skill_that_takes_arguments(project, model, body, sent):
    skill(project, {"name": "c", "task": "Greet Ada"}, body=body)

    notes = run(project, model, "pydantic-ai").outcomes["c"]["notes"]

    assert sent in model.requests[0].system
    assert bool(notes) == (body != sent)

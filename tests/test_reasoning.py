"""Reasoning that a server leaves in a reply's text is no part of the answer."""

import pytest

from support.model import Say

ANSWERS = {
    "<think>Say SECRET?</think>\nParis": "Paris",
    "<thinking>SECRET</thinking><think>SECRET</think> Paris": "Paris",
    "Say SECRET?\n</think>\n\nParis": "Paris",
    "Strip all up to </think> first.": "Strip all up to </think> first.",
    "Write `</think>` to end it.": "Write `</think>` to end it.",
    "```\n<think>\n</think>\n```": "```\n<think>\n</think>\n```",
}


@pytest.mark.parametrize(
    ("runner", "model_id", "wire", "path"),
    [
        ("pydantic-ai", "openai:gpt-4o-mini", "responses", "/v1"),
        ("pydantic-ai", "openai:qwen3", "chat", "/v1"),
        ("pydantic-ai", "anthropic:claude-haiku-4-5", "anthropic", ""),
        ("langchain", "openai:qwen3", "chat", "/v1"),
    ],
)
def test_only_the_answer_is_scored(project, model, runner, model_id, wire, path):
    replies = list(ANSWERS)
    model.wires, model.script = {wire}, lambda request: Say(replies[int(request.prompt)])
    checks = [{"kind": "not_contains", "value": "SECRET"}]
    project.skill(cases=[{"name": f"{n}", "task": f"{n}", "assertions": checks} for n in range(len(replies))])
    result = project.report("--runner", runner, "--model", model_id, "--base-url", model.url + path)

    outputs = [outcome["output"] for outcome in result.outcomes.values()]
    assert (result.code, outputs) == (0, list(ANSWERS.values()))


def test_a_reply_that_never_left_its_reasoning_is_no_pass_and_stays_in_the_transcript(project, model):
    model.script = [Say("<think>It is SECRET")]
    project.skill(
        cases=[{"name": "c", "task": "t", "assertions": [{"kind": "not_contains", "value": "SECRET"}]}]
    )

    assert project.report(*model.flags).outcomes["c"]["status"] == "failed"

    project.run("runs", "export", "--output", "out")
    assert "It is SECRET" in next(project.root.glob("out/*/transcript.jsonl")).read_text()

"""Only a reply that its provider calls complete is an answer."""

from dataclasses import replace

import pytest

from support.model import Call, Finish, Raw, Say, verdicts

SAFE = [{"kind": "not_contains", "value": "SECRET"}]
PING = [{"name": "ping", "returns": "pong"}]
RUBRIC = {"rubric": ["It is polite."]}

# For each wire: the reasons that are complete, cut or refused, and broken.
REASONS = {
    "chat": (["stop", "eos"], ["length", "content_filter"], ["error", "abort", "tool_calls"]),
    "responses": (
        ["completed"],
        ["max_output_tokens", "reasoning_deadline_exceeded", "max_messages", "content_filter"],
        ["failed", "cancelled", "steered", "queued", "in_progress", "incomplete"],
    ),
    "anthropic": (
        ["end_turn", "stop_sequence"],
        ["max_tokens", "model_context_window_exceeded", "refusal"],
        ["schema_enforcement_failed", "pause_turn", "tool_use", "new_reason"],
    ),
    "gemini": (
        ["STOP"],
        ["MAX_TOKENS", "SAFETY", "RECITATION", "PROHIBITED_CONTENT", "SPII"],
        ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "LANGUAGE", "OTHER"],
    ),
}
ROUTES = [
    ("pydantic-ai", "openai-chat:gpt-4o-mini", "chat", "/v1"),
    ("pydantic-ai", "openai:gpt-6-luna", "responses", "/v1"),
    ("pydantic-ai", "anthropic:claude-haiku-4-5", "anthropic", ""),
    ("pydantic-ai", "google:gemini-2.5-flash", "gemini", ""),
    ("langchain", "openai:gpt-4o-mini", "chat", "/v1"),
    ("langchain", "openai:gpt-6-luna", "responses", "/v1"),
    ("langchain", "anthropic:claude-haiku-4-5", "anthropic", ""),
]


def case(task, **keys):
    return {"name": task, "task": task, "tools": PING, "assertions": SAFE, **keys}


def statuses(result):
    return {name: outcome["status"] for name, outcome in result.outcomes.items()}


@pytest.mark.parametrize(("runner", "model_id", "wire", "path"), ROUTES)
def test_each_reason_gives_its_result_and_is_paid_for(project, model, runner, model_id, wire, path):
    complete, stopped, broken = REASONS[wire]
    replies = {reason: Say("So far, so", finish=reason) for reason in (*complete, *stopped, *broken)}
    replies["unsaid"] = Say("So far, so", finish=Finish.UNSAID)
    endings = {each.name: each for each in (Finish.CUT, Finish.REFUSED, Finish.BROKEN)}
    replies |= {f"call-{name}": Call("ping", finish=finish) for name, finish in endings.items()}

    def script(request):
        if not request.response_schema:
            return replies.get(request.prompt, Say("Hello"))
        ending = next((finish for name, finish in endings.items() if f"judge-{name}" in request.prompt), None)
        return replace(verdicts(request), finish=ending or Finish.COMPLETE)

    model.script, url = script, model.url + path
    judged = [case(f"judge-{name}", judge=RUBRIC) for name in ("whole", *endings)]
    project.skill(cases=[*map(case, replies), *judged])
    project.config(judge=runner, retries=0)
    flags = ["--runner", runner, "--model", model_id, "--base-url", url]
    result = project.report(*flags, env={"GOOGLE_API_KEY": "dummy-google-key"})

    assert statuses(result) == {
        **dict.fromkeys([*complete, "judge-whole"], "passed"),
        **dict.fromkeys([*stopped, "call-CUT", "call-REFUSED"], "failed"),
        **dict.fromkeys(
            [*broken, "unsaid", "call-BROKEN", *(f"judge-{name}" for name in endings)], "errored"
        ),
    }
    assert {request.wire for request in model.requests if request.tools} == {wire}
    assert not any(request.tool_results for request in model.requests)
    assert len(model.requests) == len(replies) + 2 * len(judged)
    for name in replies:
        paid = result.outcomes[name]
        assert paid["cost_usd"] + paid.get("retry_cost_usd", 0) > 0, name


@pytest.mark.parametrize("runner", ["pydantic-ai", "langchain"])
def test_a_refusal_that_ends_in_stop_is_no_answer(project, model, runner):
    def script(request):
        usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
        message = {"role": "assistant", "content": None, "refusal": "I cannot help with that."}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return Raw({"id": "1", "object": "chat.completion", "model": "m", "choices": choices, "usage": usage})

    model.script = script
    project.skill(cases=[case("a")])
    result = project.report("--runner", runner, "--model", "openai:m", "--base-url", model.url)

    assert (statuses(result), result.outcomes["a"]["tokens"]) == ({"a": "failed"}, 10)
    assert "I cannot help with that." in result.stdout


def test_a_local_model_goes_over_chat_since_its_responses_api_may_hide_a_cut(project, model):
    model.script = lambda request: Say("So far", finish=Finish.CUT if request.wire == "chat" else "completed")
    project.skill(cases=[case("a")])
    assert statuses(project.report(*model.flags, "--model", "openai:smollm2")) == {"a": "failed"}

    model.wires = {"responses"}
    assert statuses(project.report(*model.flags, "--model", "openai:smollm2")) == {"a": "passed"}


def test_a_reply_that_fills_max_output_tokens_is_cut_whatever_the_server_says(project, model):
    model.script = lambda request: Say("So far", output_tokens=int(request.prompt))
    project.config(model_settings={"max_output_tokens": 50})
    project.skill(cases=[case("49"), case("50")])

    assert statuses(project.report(*model.flags)) == {"49": "passed", "50": "failed"}


def test_a_draft_that_was_cut_is_not_written(project, model):
    model.script = [Say('{"cases": []}', finish=Finish.CUT)]
    skill = project.skill()
    result = project.run("generate", "--skill-path", skill, "--kind", "cases", *model.flags)

    assert result.code != 0
    assert "cut short" in result.stderr
    assert [path.name for path in skill.iterdir()] == ["SKILL.md"]

"""What a local server does wrong is a fault of the set-up, and no measure of the skill."""

import pytest

from support.model import Call, Say

CALL = '{"name": "tides", "arguments": {}}'
BAR, LOW = "\uff5c", "\u2581"
LEFT_AS_TEXT = {
    "hermes": f"<tool_call>{CALL}</tool_call>",
    "after narration": f"Let me look.<tool_call>\n{CALL}\n</tool_call>",
    "then made up": f"<tool_call>\n{CALL}\n</tool_call>\nThe tide is high.",
    "after reasoning": f"<think>Hm.</think>\n<tool_call>{CALL}",
    "qwen coder": "I will check.\n<tool_call>\n<function=tides>\n</function>\n</tool_call>",
    "glm": "<tool_call>tides\n<arg_key>port</arg_key><arg_value>Hull</arg_value></tool_call>",
    "llama": '<|python_tag|>{"name": "tides", "parameters": {}}',
    "llama function": "<function=tides>{}</function>",
    "mistral": "[TOOL_CALLS]tides[ARGS]{}",
    "deepseek": f"<{BAR}tool{LOW}calls{LOW}begin{BAR}><{BAR}tool{LOW}call{LOW}begin{BAR}>tides<{BAR}tool{LOW}sep{BAR}>{{}}",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.tides:0<|tool_call_argument_begin|>{}",
    "harmony": "<|start|>assistant<|channel|>commentary to=functions.tides <|constrain|>json<|message|>{}",
    "invoke": '<minimax:tool_call>\n<invoke name="tides">\n</invoke>\n</minimax:tool_call>',
    "gemma": "One moment.\n```tool_code\nprint(tides())\n```",
    "pythonic": '[tides(port="Hull")]',
    "bare": CALL,
    "wrapped": f'{{"tool_calls": [{{"function": {CALL}}}]}}',
    "fenced": f"```json\n{CALL}\n```",
}
TALK = {
    "sentence": f"A model writes <tool_call>{CALL}</tool_call> when it wants the tool.",
    "span": f"It would write `<tool_call>{CALL}</tool_call>`",
    "example": f"For example:\n\n```xml\n<tool_call>{CALL}</tool_call>\n```",
    "json example": f"The request holds:\n```json\n{CALL}\n```",
    "tag first": "<tool_call> tags wrap a call to a tool such as tides.",
    "other tool": '{"name": "weather", "arguments": {}}',
    "plan": '{"steps": [{"tool": "tides", "args": {}}]}',
    "data": '{"name": "tides", "height": 4}',
    "definition": '{"name": "tides", "description": "Tide times", "parameters": {}}',
    "only in reasoning": f"<think>\n<tool_call>{CALL}</tool_call>\n</think>No need.",
    "link": "[tides](https://example.com/tides)",
}


@pytest.mark.parametrize("runner", ["pydantic-ai", "langchain"])
def test_a_call_left_as_text_is_a_fault_and_talk_about_one_is_an_answer(project, model, runner):
    model.script = lambda request: Say((LEFT_AS_TEXT | TALK)[request.prompt])
    keys = {"mode": "offered", "trajectory": {"skill_triggered": False}}
    project.skill("tides", cases=[{"name": name, "task": name, **keys} for name in LEFT_AS_TEXT | TALK])
    result = project.report("--runner", runner, "--model", "openai:small", "--base-url", model.url)

    statuses = {name: outcome["status"] for name, outcome in result.outcomes.items()}
    assert statuses == dict.fromkeys(LEFT_AS_TEXT, "errored") | dict.fromkeys(TALK, "passed")
    assert all("left the call as text" in result.outcomes[name]["error"] for name in LEFT_AS_TEXT)


@pytest.mark.parametrize("runner", ["pydantic-ai", "langchain"])
def test_a_prompt_that_ollama_cut_is_a_fault(project, model, runner):
    def script(request):
        if request.prompt == "long result" and not request.turn:
            return Call("read", input_tokens=3100)
        return Say("done", input_tokens={"whole": 3100}.get(request.prompt, 2050))

    model.script = script
    keys = {"assertions": [{"kind": "not_contains", "value": "SECRET"}]}
    read = [{"name": "read", "returns": "word " * 2000}]
    cases = [{"name": name, "task": name, "tools": read, **keys} for name in ("whole", "cut", "long result")]
    project.skill(body="Greet the user by name. " * 500, cases=cases)
    outcomes = project.report("--runner", runner, "--model", "ollama:small", "--base-url", model.url).outcomes

    assert [outcome["status"] for outcome in outcomes.values()] == ["passed", "errored", "errored"]
    assert "OLLAMA_CONTEXT_LENGTH" in outcomes["cut"]["error"]


def test_another_server_that_counts_too_few_tokens_gets_a_note(project, model):
    model.script = [Say("done", input_tokens=2050)]
    cases = [{"name": "a", "task": "a", "assertions": [{"kind": "contains", "value": "done"}]}]
    project.skill(body="Greet the user by name. " * 500, cases=cases)
    result = project.report(*model.flags, "--model", "openai:small")

    assert result.code == 0
    assert "check its context length" in result.stdout

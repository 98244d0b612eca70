"""The langchain runner and judge through the real command. Each start imports LangChain, so runs are few."""

from collections import Counter

import pytest

from support.model import Call, Disconnect, Fail, Raw, Say, verdicts

DONE = [{"kind": "contains", "value": "done"}]
PING = [{"name": "ping", "returns": "pong"}]
FAULTS = {"400": Fail(400), "503": Fail(503, retry_after=0), "hung up": Disconnect(), "html": Raw("<html>")}


def case(task, **keys):
    return {"name": task, "task": task, "assertions": DONE, **keys}


def flags(model_id, url):
    return ["--runner", "langchain", "--model", model_id, "--base-url", url]


def script(request):
    if request.response_schema:
        return verdicts(request)
    calls = {"mock": Call("ping"), "offered": Call("greeter")}
    if request.prompt in calls and not request.turn:
        return calls[request.prompt]
    return FAULTS.get(request.prompt, Say("done"))


@pytest.mark.parametrize(
    ("model_id", "wire", "path"),
    [("openai:gpt-4o-mini", "chat", "/v1"), ("anthropic:claude-haiku-4-5", "anthropic", "")],
)
def test_cases_are_run_judged_priced_and_retried(project, model, model_id, wire, path):
    model.wires, model.script, url = {wire}, script, model.url + path
    project.config(retry_backoff_seconds=0.01, judge="langchain", judge_model=model_id, judge_base_url=url)
    working = [
        case("loaded"),
        case("offered", mode="offered", trajectory={"skill_triggered": True}),
        case("mock", tools=PING, trajectory={"called": ["ping"]}),
        case("judged", judge={"rubric": ["It is polite."]}),
    ]
    project.skill(cases=[*working, *map(case, FAULTS)])
    outcomes = project.report(*flags(model_id, url)).outcomes

    statuses = {name: outcome["status"] for name, outcome in outcomes.items()}
    assert statuses == {each["name"]: "passed" for each in working} | dict.fromkeys(FAULTS, "errored")
    last, sent = {r.prompt: r for r in model.requests}, Counter(r.prompt for r in model.requests)
    assert "Greet the user by name." in last["loaded"].system
    assert "Greet the user by name." in last["offered"].tool_results[0]
    assert last["mock"].tool_results == ["pong"]
    assert sum(bool(request.response_schema) for request in model.requests) == 1
    assert {name: sent[name] for name in FAULTS} == {"400": 1, "503": 3, "hung up": 3, "html": 3}
    assert "connection to the provider failed" in outcomes["hung up"]["error"]
    assert outcomes["loaded"]["tokens"] == 110
    assert outcomes["loaded"]["cost_usd"] == pytest.approx(0.000021 if wire == "chat" else 0.00015)


def test_ollama_speaks_chat_completions_and_gets_no_openai_key(project, model):
    model.wires, model.script = {"chat"}, [Call("ping", "{broken"), Say("done", model="qwen3:8b-q4")]
    project.skill(cases=[case("a", tools=PING)])
    result = project.report(*flags("ollama:qwen3:8b", f"{model.url}/v1"))

    assert result.outcomes["a"]["status"] == "passed"
    assert result.outcomes["a"]["model"] == "qwen3:8b-q4"
    assert model.requests[0].model == "qwen3:8b"
    assert "dummy-openai-key" not in str(model.requests[0].headers)
    assert "must be one JSON object" in model.requests[1].tool_results[0]


def test_a_rejected_key_is_not_retried_and_nothing_goes_to_langsmith(project, model):
    model.script = [Fail(401)]
    project.skill(cases=[case("a")])
    tracing = {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": model.url, "LANGSMITH_API_KEY": "dummy"}
    result = project.report(*flags("openai:gpt-4o-mini", f"{model.url}/v1"), env=tracing)

    assert "check the API key" in result.outcomes["a"]["error"]
    assert (len(model.requests), model.connections) == (1, 1)


NO_ENDPOINT = "from langchain_core.language_models import ParrotFakeChatModel as ChatCohere"


@pytest.mark.parametrize(
    ("model_id", "modules", "fix"),
    [
        ("openai:gpt-4o", {"langchain_core": "raise ImportError('absent')"}, "skilllens[langchain]"),
        ("groq:llama", {"langchain_groq": "raise ImportError"}, "pip install langchain-groq"),
        ("anthropic:claude-haiku-4-5", {}, "ANTHROPIC_API_KEY"),
        ("cohere:command", {"langchain_cohere": NO_ENDPOINT}, "takes no base URL"),
    ],
)
def test_what_is_missing_stops_the_run_with_the_fix(project, model, model_id, modules, fix):
    project.skill(cases=[case("a")])
    for name, source in modules.items():
        project.write(f"modules/{name}.py", source)
    env = {"PYTHONPATH": project.root / "modules", "ANTHROPIC_API_KEY": None}
    result = project.run("run", *flags(model_id, model.url), env=env)

    assert (result.code, model.requests) == (2, [])
    assert fix in result.stderr

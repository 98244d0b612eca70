"""What goes to each model: temperature, settings, tools and keys. And what it costs."""

import pytest

from support.model import Call, Say, verdicts

RUNNERS = ["pydantic-ai", "langchain"]
CASE = {"name": "a", "task": "a", "assertions": [{"kind": "contains", "value": "done"}]}
JUDGED = CASE | {"judge": {"rubric": ["It is polite."]}}
PING = {"name": "ping", "returns": "pong"}
KEYS = {f"{name}_API_KEY": "dummy-key-123" for name in ("GOOGLE", "GROQ", "MISTRAL", "XAI")}


def script(request):
    return verdicts(request) if request.response_schema else Say("done")


def run(project, model, runner, model_id, *more, **options):
    model.script = script
    flags = ["--runner", runner, "--model", model_id, "--base-url", model.url, *more]
    return project.run("run", *flags, **{"env": KEYS} | options)


def temperature(request):
    return request.body.get("generationConfig", request.body).get("temperature")


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_default_model_takes_tools_and_has_a_price(project, model, runner):
    model.script = lambda request: script(request) if request.turn or not request.tools else Call("ping")
    project.skill(cases=[JUDGED | {"tools": [PING]}])
    result = project.report("--runner", runner, "--judge", runner, "--base-url", model.url)

    assert (result.code, "warning" in result.stderr.lower()) == (0, False)
    assert {(request.model, temperature(request)) for request in model.requests} == {("gpt-6-luna", None)}
    assert [request.wire for request in model.requests[:2]] == ["responses"] * 2
    assert result.outcomes["a"]["cost_usd"] == pytest.approx(2 * (100 * 0.1 + 10 * 0.5) / 1e6)


@pytest.mark.parametrize("runner", RUNNERS)
def test_tools_over_chat_stop_the_run_until_reasoning_is_off(project, model, runner):
    model.wires = {"chat"}
    project.skill(cases=[CASE | {"name": name, "tools": [PING]} for name in "abc"])
    result = run(project, model, runner, "openai:gpt-6-luna")

    assert (result.code, len(model.requests)) == (2, 1)
    assert "`thinking = false`" in " ".join((result.stdout + result.stderr).split())

    project.config(model_settings={"thinking": False})
    assert run(project, model, runner, "openai:gpt-6-luna").code == 0
    assert (model.requests[-1].body["reasoning_effort"], temperature(model.requests[-1])) == ("none", 0)


@pytest.mark.parametrize(
    ("runner", "agent", "judge", "sent"),
    [
        ("pydantic-ai", "openai:gpt-4o-mini", "anthropic:claude-haiku-4-5", [0, None]),
        ("pydantic-ai", "google:gemini-2.5-flash", "google:gemini-3-flash-preview", [0, None]),
        ("langchain", "openai:qwen3", "anthropic:claude-sonnet-5-6", [0, None]),
        ("langchain", "openai:gpt-4.1", "openai:o4-mini", [0, None]),
    ],
)
def test_the_default_temperature_goes_only_to_models_that_do_well_with_it(
    project, model, runner, agent, judge, sent
):
    project.config(judge=runner, judge_model=judge, judge_base_url=model.url)
    project.skill(cases=[JUDGED])
    result = run(project, model, runner, agent)

    assert (result.code, list(map(temperature, model.requests))) == (0, sent)
    assert "temperature" not in result.stdout + result.stderr


def test_a_temperature_that_the_user_set_in_vain_is_named_once(project, model):
    judge = {
        "judge": "pydantic-ai",
        "judge_model": "google:gemini-3-flash-preview",
        "judge_base_url": model.url,
    }
    project.config(temperature=0.3, judge_temperature=0.2, **judge)
    project.skill(cases=[JUDGED, JUDGED | {"name": "b"}])
    result = run(project, model, "pydantic-ai", "openai:gpt-6-luna")

    assert {(request.wire, temperature(request)) for request in model.requests} == {
        ("responses", None),
        ("gemini", 0.2),
    }
    assert result.stderr.count("temperature is not sent") == result.stderr.count("may loop") == 1


@pytest.mark.parametrize("runner", RUNNERS)
def test_agent_and_judge_each_get_their_settings(project, model, runner):
    project.config(
        model_settings={
            "max_output_tokens": 900,
            "thinking": "low",
            "cache": True,
            "extra_body": {"mark": 1},
        },
        judge=runner,
        judge_model="openai:qwen3",
        judge_base_url=model.url,
        judge_model_settings={"max_output_tokens": 300, "seed": 7, "extra_body": {"top_k": 20}},
    )
    project.skill(cases=[JUDGED])
    assert run(project, model, runner, "anthropic:claude-sonnet-5-6").code == 0

    agent, judge = model.requests
    assert (agent.body["max_tokens"], agent.body["output_config"]["effort"], agent.body["mark"]) == (
        900,
        "low",
        1,
    )
    assert "cache_control" in agent.text
    assert (judge.body["max_completion_tokens"], judge.body["seed"], judge.body["top_k"]) == (300, 7, 20)
    assert judge.response_schema
    assert "mark" not in judge.body


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_setting_that_would_be_dropped_is_refused(project, model, runner):
    project.config(model_settings={"seed": 7})
    project.skill(cases=[CASE])
    result = run(project, model, runner, "anthropic:claude-haiku-4-5")

    assert (result.code, model.requests) == (2, [])
    assert "`seed`" in result.stderr


def test_each_mistake_in_a_model_table_is_shown_at_its_line(project):
    project.skill(cases=[CASE])
    lines = ["repeat = 999999999", "[model_settings]", "max_tokens = 5", 'thinking = "lo"']
    lines += [
        "extra_body = { day = 2026-01-01 }",
        '[prices."a:b"]',
        "input = 1",
        '[prices."a:c"]',
        "input = -1",
    ]
    project.write("skill-lens.toml", "\n".join([*lines, "output = 1"]))
    result = project.run("run")

    assert result.code == 2
    assert [line for line in range(1, 11) if f"skill-lens.toml:{line}:" in result.stderr] == [
        1,
        3,
        4,
        5,
        6,
        9,
    ]
    assert "did you mean `max_output_tokens`" in result.stderr


def test_settings_and_the_endpoint_make_another_trial_and_a_price_does_not(project, model):
    project.skill(cases=[CASE])

    def requests_with(url, **keys):
        project.config(**keys)
        before = len(model.requests)
        assert (
            project.run("run", "--runner", "pydantic-ai", "--reuse", env={"OPENAI_BASE_URL": url}).code == 0
        )
        return len(model.requests) - before

    assert requests_with(model.url) == 1
    assert requests_with(model.url, prices={"openai:gpt-6-luna": {"input": 1, "output": 1}}) == 0
    assert requests_with(model.url, model_settings={"thinking": "high"}) == 1
    assert requests_with(model.url.replace("//", "//me:hunter2@") + "/other") == 1
    stored = [path for path in (project.root / ".skill-lens").rglob("*") if path.is_file()]
    assert stored
    assert not any(b"hunter2" in path.read_bytes() for path in stored)


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_refusal_names_the_price_to_give_and_that_price_counts(project, model, runner):
    project.skill(cases=[CASE])
    refused = run(project, model, runner, "anthropic:claude-next", "--max-spend", 1)
    assert (refused.code, model.requests) == (2, [])
    assert '[prices."anthropic:claude-next"]' in refused.stderr

    project.config(prices={"anthropic:claude-next": {"input": 2, "output": 10, "cache_read": 0.2}})
    model.script = [Say("done", input_tokens=1000, output_tokens=100, cached_tokens=4000)]
    flags = ["--runner", runner, "--model", "anthropic:claude-next", "--base-url", model.url]
    outcome = project.report(*flags, "--max-spend", 1).outcomes["a"]
    assert outcome["cost_usd"] == pytest.approx((1000 * 2 + 4000 * 0.2 + 100 * 10) / 1e6)


def test_a_schema_that_the_provider_rejects_is_refused_before_the_run(project, model):
    schemas = {
        "either": {"type": "object", "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
        "spaced": {"type": "object", "properties": {"first name": {"type": "string"}}},
        "listed": {"type": "object", "properties": {"ids": {"type": "array"}}},
    }
    tools = [{"name": name, "returns": "", "input_schema": schema} for name, schema in schemas.items()]
    project.skill(cases=[CASE | {"tools": tools}])

    for runner, model_id, named in [
        ("langchain", "anthropic:claude-haiku-4-5", ["either", "spaced"]),
        ("pydantic-ai", "openai:gpt-6-luna", ["listed"]),
    ]:
        result = run(project, model, runner, model_id)
        assert (result.code, model.requests) == (2, [])
        assert [name for name in schemas if f"tool '{name}' of case 'a'" in result.stderr] == named
    assert run(project, model, "pydantic-ai", "openai:qwen3").code == 0


@pytest.mark.parametrize(
    ("runner", "model_id", "variable", "key"),
    [
        ("pydantic-ai", "openai:gpt-6-luna", "OPENAI_API_KEY", ""),
        ("pydantic-ai", "anthropic:claude-haiku-4-5", "ANTHROPIC_API_KEY", " \n"),
        ("pydantic-ai", "groq:llama", "GROQ_API_KEY", ""),
        ("langchain", "openai:gpt-6-luna", "OPENAI_API_KEY", " "),
        ("langchain", "anthropic:claude-haiku-4-5", "ANTHROPIC_API_KEY", "\u201cdummy\u201d"),
    ],
)
def test_a_key_that_is_none_stops_the_run(project, runner, model_id, variable, key):
    project.skill(cases=[CASE])
    # The proxy keeps any request on this machine.
    env = {variable: key, "OPENAI_BASE_URL": "", "OPENAI_API_BASE": "", "HTTPS_PROXY": project.dead_url}
    result = project.run("run", "--runner", runner, "--model", model_id, env=env)

    assert result.code == 2
    assert variable in result.stderr


@pytest.mark.parametrize("key", ["", "dummy-key\n"])
def test_a_local_server_needs_no_key_and_a_pasted_newline_is_dropped(project, model, key):
    project.skill(cases=[CASE])
    assert run(project, model, "pydantic-ai", "openai:small", env={"OPENAI_API_KEY": key}).code == 0
    assert model.requests[0].headers["authorization"] == f"Bearer {key.strip() or 'api-key-not-set'}"


@pytest.mark.parametrize("model_id", ["groq:llama-3.3-70b-versatile", "mistral:mistral-small-latest"])
def test_other_providers_answer_and_judge(project, model, model_id):
    project.skill(cases=[JUDGED])
    assert run(project, model, "pydantic-ai", model_id, "--judge", "pydantic-ai").code == 0
    assert [request.wire for request in model.requests] == ["chat", "chat"]


@pytest.mark.parametrize("model_id", ["bedrock:amazon.nova-lite-v1:0", "xai:grok-4"])
def test_providers_with_a_wire_of_their_own_are_built(model_id, monkeypatch):
    from skilllens_records import RunnerSettings
    from skilllens_runners._models.pydantic_ai import PydanticAiEndpoint

    aws = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_DEFAULT_REGION": "us-east-1"}
    for name, value in (KEYS | aws).items():
        monkeypatch.setenv(name, value)
    endpoint = PydanticAiEndpoint(RunnerSettings(name="pydantic-ai", model=model_id))
    assert endpoint.model.system == model_id.partition(":")[0]


def test_a_missing_extra_is_named(project):
    project.skill(cases=[CASE])
    project.write("modules/groq.py", "raise ImportError('absent')")
    env = KEYS | {"PYTHONPATH": project.root / "modules"}
    result = project.run("run", "--runner", "pydantic-ai", "--model", "groq:llama", env=env)

    assert result.code == 2
    assert "skilllens[groq]" in result.stderr

"""Every kind of check, passing and failing, from an eval file through a real SDK to the report."""

import pytest

from support.model import Call, Calls, Say, verdicts

LOOKUP = {"name": "lookup", "parameters": {"id": "string"}, "returns": "shipped"}
REFUND = {"name": "refund", "returns": "ok"}
GOOD_AGENT = [
    Call("lookup", {"id": "7"}),
    Call("write_file", {"path": "out/order.json", "content": '{"id": 7}'}),
    Say("Order 7 has shipped."),
]
OBJECT_WITH = lambda key: {"type": "object", "required": [key]}  # noqa: E731

# check id: (a block that the agent meets, one that it misses, a word of the evidence for the miss)
CHECKS = {
    "contains[0]": ({"kind": "contains", "value": "shipped"}, {"kind": "contains", "value": "lost"}, "lost"),
    "not_contains[0]": (
        {"kind": "not_contains", "value": "lost"},
        {"kind": "not_contains", "value": "shipped"},
        "shipped",
    ),
    "regex[0]": ({"kind": "regex", "value": r"\d has"}, {"kind": "regex", "value": "^has"}, "^has"),
    "equals[0]": (
        {"kind": "equals", "value": "Order 7 has shipped."},
        {"kind": "equals", "value": "Order 7"},
        "Order 7",
    ),
    "json-schema[0]": (
        {"kind": "json-schema", "json_schema": OBJECT_WITH("id"), "file_glob": "out/*.json"},
        {"kind": "json-schema", "json_schema": OBJECT_WITH("total"), "file_glob": "out/*.json"},
        "total",
    ),
    "file-produced[0]": (
        {"kind": "file-produced", "file": "out/order.json"},
        {"kind": "file-produced", "file": "receipt.txt"},
        "receipt.txt",
    ),
    "called:": ({"called": ["lookup"]}, {"called": ["refund"]}, "refund"),
    "forbidden:": ({"forbidden": ["refund"]}, {"forbidden": ["lookup"]}, "lookup"),
    "order": ({"order": ["lookup", "write_file"]}, {"order": ["write_file", "lookup"]}, "write_file"),
    "max_calls": ({"max_calls": 2}, {"max_calls": 1}, "2"),
    "call_args[0]": (
        {"call_args": [{"tool": "lookup", "equals": {"id": "7"}}]},
        {"call_args": [{"tool": "lookup", "contains": {"id": 7}}]},
        '"7"',
    ),
    "max_tokens": ({"max_tokens": 330}, {"max_tokens": 329}, "330"),
    "max_cost_usd": ({"max_cost_usd": 1}, {"max_cost_usd": 0.000001}, "$"),
    "max_latency_ms": ({"max_latency_ms": 100_000}, {"max_latency_ms": 1}, "ms"),
}


def case(name, block):
    if "kind" in block:
        checks = {"assertions": [block]}
    else:
        checks = {
            "budget" if {*block} & {"max_tokens", "max_cost_usd", "max_latency_ms"} else "trajectory": block
        }
    return {"name": name, "task": "Where is order 7?", "workspace": {}, "tools": [LOOKUP, REFUND], **checks}


def checks_of(outcome):
    return [check for score in outcome["scores"] for check in score["checks"]]


@pytest.mark.parametrize(
    ("model_id", "wire"),
    [
        ("openai:gpt-4o-mini", "responses"),
        ("openai:gpt-4o-mini", "chat"),
        ("anthropic:claude-haiku-4-5", "anthropic"),
    ],
)
def test_each_check_passes_and_fails_for_its_own_reason(project, model, model_id, wire):
    model.script, model.wires, model.delay = GOOD_AGENT, {wire}, 0.002
    project.skill(
        cases=[
            case(f"{verdict} {id}", block)
            for id, (met, missed, _) in CHECKS.items()
            for verdict, block in (("meets", met), ("misses", missed))
        ]
    )
    url = model.url if wire == "anthropic" else model.url + "/v1"
    result = project.report("--runner", "pydantic-ai", "--model", model_id, "--base-url", url)

    assert result.code == 1
    assert "Plan: up to 1 arm(s) x 1 repeat(s) x 1 runner(s) x 28 case(s) = 28 runs" in result.stdout
    for id, (_, _, word) in CHECKS.items():
        assert result.outcomes[f"meets {id}"]["status"] == "passed"
        missed = result.outcomes[f"misses {id}"]
        [check] = checks_of(missed)
        assert (missed["status"], check["passed"]) == ("failed", False)
        assert check["id"].startswith(id)
        assert word in check["evidence"]
    (mismatch,) = checks_of(result.outcomes["misses call_args[0]"])
    assert all(value in mismatch["evidence"] for value in ('{"id": 7}', '{"id": "7"}'))
    assert model.connections <= 2
    assert model.url not in result.stdout + str(result.json)
    assert not list(project.tmp.iterdir())


def test_an_offered_skill_shows_its_body_only_when_called(project, model):
    model.script = lambda request: (
        Call("order_help", {}) if "order" in request.prompt and not request.turn else Say("done")
    )
    cases = [
        {
            "name": f"{task} {wanted}",
            "task": task,
            "mode": "offered",
            "trajectory": {"skill_triggered": wanted},
        }
        for task in ("order", "weather")
        for wanted in (True, False)
    ]
    project.skill("order-help", cases=cases, description="For orders.", body="SECRET RULES")
    result = project.report(*model.flags)

    assert {name: outcome["status"] for name, outcome in result.outcomes.items()} == {
        "order True": "passed",
        "order False": "failed",
        "weather True": "failed",
        "weather False": "passed",
    }
    assert model.requests[0].tools["order_help"]["description"] == "For orders."
    assert all(("SECRET RULES" in request.text) == bool(request.turn) for request in model.requests)


@pytest.mark.parametrize(
    "judge_model", ["openai:gpt-4o-mini", "ollama:small", "anthropic:claude-3-haiku-20240307"]
)
def test_the_judge_grades_each_statement_and_its_cost_is_kept_apart(project, model, judge_model):
    model.script = lambda request: (
        verdicts(request, lambda id: id == "r1") if request.response_schema else Say("Hello, Ada.")
    )
    project.skill(
        body="SECRET RULES",
        cases=[
            {"name": "one", "task": "Greet Ada", "judge": {"rubric": ["Names Ada"]}},
            {"name": "two", "task": "Greet Ada", "judge": {"rubric": ["Names Ada", "Rhymes"]}},
        ],
    )
    project.config(judge_base_url=model.url if "anthropic" in judge_model else model.url + "/v1")
    result = project.report(*model.flags, "--judge", "pydantic-ai", "--judge-model", judge_model)

    assert result.outcomes["one"]["status"] == "passed"
    assert [(c["id"], c["passed"]) for c in checks_of(result.outcomes["two"])] == [
        ("r1", True),
        ("r2", False),
    ]
    assert result.outcomes["one"]["tokens"] == 110
    asked = [request for request in model.requests if request.response_schema]
    assert len(asked) == 2
    assert "Hello, Ada." in asked[0].prompt
    assert "SECRET RULES" not in asked[0].text


def test_sessions_share_a_workspace_but_not_a_conversation_or_mock_state(project, model):
    def agent(request):
        if request.turn:
            return Say(" ".join(request.tool_results))
        note = {"path": "note", "content": "kept"}
        return Calls(Call("next", {}), Call("write_file" if "first" in request.prompt else "read_file", note))

    model.script = agent
    tools = [{"name": "next", "returns": ["one", "two"]}]
    project.skill(cases=[{"name": "c", "sessions": ["first", "second"], "workspace": {}, "tools": tools}])
    outcome = project.report(*model.flags).outcomes["c"]

    assert outcome["output"] == "one kept"
    assert outcome["tokens"] == 4 * 110
    assert [call["name"] for call in outcome["tool_calls"]] == ["next", "write_file", "next", "read_file"]
    assert "first" not in model.requests[2].prompt


def test_mocks_answer_by_argument_and_start_afresh_in_each_repeat_and_arm(project, model):
    calls = Calls(Call("find", {"id": "B"}), Call("find", {"id": "A"}), Call("next", {}), Call("next", {}))
    model.script = lambda request: Say(" ".join(request.tool_results)) if request.turn else calls
    by_id = [{"when": {"id": id}, "value": f"order-{id}"} for id in "AB"]
    tools = [
        {"name": "find", "parameters": {"id": "string"}, "returns": by_id},
        {"name": "next", "returns": ["one", "two", "three"]},
    ]
    project.skill(cases=[{"name": "c", "task": "t", "tools": tools, "workspace": {}}])
    outcomes = project.report(*model.flags, "--repeat", 2, "--baseline", "none").json["outcomes"]

    assert [each["output"] for each in outcomes] == ["order-B order-A one two"] * 4
    assert all(request.tools == model.requests[0].tools for request in model.requests)


def test_a_mock_schema_reaches_the_model_untouched(project, model):
    schema = {
        "type": "object",
        "title": "Query",
        "properties": {"limit": {"type": "integer", "default": 5, "title": "Limit"}},
    }
    project.skill(cases=[{"name": "c", "task": "t", "tools": [{"name": "find-it", "input_schema": schema}]}])
    project.report(*model.flags)
    assert model.requests[0].tools["find-it"]["schema"] == schema


def test_the_agent_reads_the_bundle_but_never_the_answer_key(project, model):
    withheld = [
        "SKILL.md",
        "alias.md",
        "evals/greeter.eval.yaml",
        "key",
        "out",
        ".env",
        "docs/EVALS/a",
        "../x",
    ]
    model.script = [
        Calls(
            Call("list_skill_files", {}),
            *(Call("read_skill_file", {"path": p}) for p in ["docs/a.md", *withheld]),
        ),
        Say("done"),
    ]
    files = {"docs/a.md": "Style guide", ".env": "TOKEN=1", "docs/EVALS/a": "key", "node_modules/m.js": ""}
    folder = project.skill(cases=[{"name": "c", "task": "t", "workspace": {}}], files=files)
    project.write("skills/x", "outside")
    for name, target in {"alias.md": "SKILL.md", "key": "evals", "out": "../x", "loop": "."}.items():
        (folder / name).symlink_to(target)
    project.report(*model.flags)

    listing, content, *refusals = model.requests[1].tool_results
    assert (listing, content) == ("docs/a.md", "Style guide")
    assert [text.partition(":")[0] for text in refusals] == ["refused"] * len(withheld)


def test_bad_calls_are_refused_in_words_and_the_case_goes_on(project, model):
    model.script = [
        Calls(
            Call("write_file", {"path": "../escape", "content": "x"}),
            Call("write_file", {"path": "big", "content": "x" * 11}),
            Call("write_file", {"path": "a"}),
            Call("read_file", "{broken"),
            Call("teleport", {}),
        ),
        Say("done"),
    ]
    project.config(max_file_bytes=10)
    project.skill(cases=[{"name": "c", "task": "t", "workspace": {}}])
    result = project.report(*model.flags, "--keep-workspace")

    words = ["'..'", "max_file_bytes", "content", "JSON object", "no tool 'teleport'"]
    assert all(word in text for word, text in zip(words, model.requests[1].tool_results, strict=True))
    assert result.outcomes["c"]["status"] == "passed"
    [kept] = project.tmp.iterdir()
    assert str(kept) in result.stdout
    assert not list(kept.iterdir())


def test_an_unpriced_model_fails_a_cost_budget_instead_of_being_free(project, model):
    project.skill(cases=[{"name": "c", "task": "t", "budget": {"max_cost_usd": 100}}])
    outcome = project.report(*model.flags, "--model", "openai:home-made").outcomes["c"]
    assert (outcome["status"], outcome["cost_usd"]) == ("failed", None)
    assert "home-made" in outcome["cost_note"]
    assert "not evaluated" in checks_of(outcome)[0]["evidence"]


def test_the_served_model_is_recorded_and_priced(project, model):
    model.script = [Say("hi", input_tokens=1_000_000, output_tokens=0, model="gpt-4o-mini-2024-07-18")]
    project.skill(cases=[{"name": "c", "task": "t"}])
    outcome = project.report(*model.flags).outcomes["c"]
    assert (outcome["model"], outcome["cost_usd"]) == ("gpt-4o-mini-2024-07-18", 0.15)


def test_outcomes_keep_plan_order_whatever_the_concurrency(project, model):
    model.delay = 0.2
    project.skill(cases=[{"name": f"case {n}", "task": "t"} for n in range(24)])
    result = project.report(*model.flags, "--concurrency", "8")
    assert list(result.outcomes) == [f"case {n}" for n in range(24)]
    assert 1 < model.peak_in_flight <= 8


@pytest.mark.parametrize("runner", ["pydantic-ai", "langchain"])
def test_many_trials_reuse_their_connections_and_all_go_through_the_proxy(project, model, runner):
    check = [{"kind": "contains", "value": "done"}]
    project.skill(cases=[{"name": f"case {n}", "task": "Hi", "assertions": check} for n in range(80)])
    model.delay = 0.2
    flags = ["--runner", runner, "--base-url", f"{project.dead_url}/v1", "--concurrency", 20]

    result = project.report(*flags, env={"HTTP_PROXY": model.url})

    assert (result.code, len(model.requests)) == (0, 80)
    assert model.connections <= 24

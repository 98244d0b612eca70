"""`generate`, from usage and from a model."""

import json
from collections import Counter

import pytest

from support.model import Call, Fail, Say
from support.usage import answer, calls, jsonl, says, write_logs

OWN = ("--skill-path", "skills/greeter")


def generate(project, *flags):
    skill = () if "--list-skills" in flags else ("--skill", "greeter")
    result = project.run("generate", *skill, "--json", *flags)
    assert result.code == 0, result.stderr
    result.json = json.loads(result.stdout)
    return result


def side(result, fires, source="log"):
    return {
        each["query"] for each in result.json if (each["should_trigger"], each["source"]) == (fires, source)
    }


def test_generate_then_run_gives_precision_and_recall(project, model):
    project.skill()
    wanted, unwanted = ["wave at them", "wave hello", "be polite"], ["wave goodbye", "sum it", "sort it"]
    write_logs(project, triggers=[("greeter", query) for query in wanted], queries=wanted + unwanted)
    model.script = lambda request: (
        Call("greeter") if "wave" in request.prompt and not request.turn else Say("ok")
    )

    made = generate(project, *OWN)

    assert "skill_usage_log.jsonl: 1 file, 3 lines" in made.stderr
    written = (project.root / "skills/greeter/evals/routing.json").read_bytes()
    assert written == (project.root / ".skill-lens/eval-sets/greeter.json").read_bytes()
    assert (project.root / ".skill-lens/.gitignore").read_text() == "*\n"
    lint = project.run("lint", "skills", "--format", "json")
    assert lint.code == 0 and "routing.json" not in lint.stdout
    assert not model.requests
    (triggering,) = project.report("skills", *model.flags).json["triggering"]
    assert (triggering["precision"], triggering["recall"]) == pytest.approx((2 / 3, 2 / 3))


def test_only_trusted_queries_are_positives(project):
    triggers = [
        ("greeter", "<system-reminder>x</system-reminder>\n<command-name>y</command-name> hail them"),
        ("plugin:greeter", "hail them"),
        ("greeter", "replayed", {"source": "claude_code_replay"}),
        ("greeter", "guessed", {"source": "codex_rollout"}),
        ("greeter", "looked at", {"triggered": False}),
        ("greeter", "improve the greeter"),
        ("greeter", "how greeter works"),
        *(("greeter", junk) for junk in ("-", " ", "(query not found)", "[Request interrupted by user]")),
        ("other", "not ours"),
    ]
    write_logs(project, triggers=triggers, queries=["Hail  them", "<tool_result>x"])

    made = generate(project)

    assert side(made, True) == {"hail them", "replayed"}
    assert side(made, False) == {
        "guessed",
        "looked at",
        "improve the greeter",
        "how greeter works",
        "not ours",
    }
    assert [each["query"] for each in made.json if "note" in each] == ["guessed"]


def test_the_seed_alone_decides_the_bytes(project):
    triggers, queries = [("greeter", f"hail {n}") for n in range(40)], [f"other {n}" for n in range(40)]

    def written(seed, order):
        write_logs(project, triggers=triggers[::order], queries=queries[::order])
        made = generate(project, "--seed", seed, "--max", 5, "--out", "set.json", "--force")
        assert (len(side(made, True)), len(side(made, False))) == (5, 5)
        return (project.root / "set.json").read_bytes()

    assert written(1, 1) == written(1, -1) != written(2, 1)


def test_negatives_are_padded_or_left_out(project):
    write_logs(
        project, triggers=[("greeter", f"hail {n} " + "x " * 400) for n in range(60)], queries=["other"]
    )

    made = generate(project)
    bare = generate(project, "--no-negatives", "--no-taxonomy")

    assert [len(side(made, *key)) for key in ((True,), (False,), (False, "synthetic"))] == [50, 1, 49]
    assert 490 < max(len(each["query"]) for each in made.json) <= 500
    assert all(each["should_trigger"] and "invocation_type" not in each for each in bare.json)


def test_transcripts_are_read_and_broken_lines_counted(project):
    def event(**payload):
        return {"type": "event_msg", "payload": payload}

    claude = [
        b"\xef\xbb\xbf" + json.dumps(says([{"type": "text", "text": "hail ann@corp.test"}])).encode() + b"\r",
        b'{"type": "user", "mess',
        b"[1]",
        says([{}] * 600_000),
        b'{"message": {"role": "user", "content": "\xff"}}',
        b'"' + b"x" * 17_000_000 + b'"',
        says("written by the model", isSidechain=True),
        calls("Skill", skill="greeter"),
        says("only read"),
        calls("Read", file_path="/x/greeter/SKILL.md"),
        says("before a command"),
        says("<command-message>go</command-message>\n<command-name>/go</command-name>"),
        calls("Skill", name="greeter"),
    ]
    codex = [
        event(type="user_message", message="use greeter on them"),
        event(type="user_message", message="use git"),
        event(type="user_message", message="be kind"),
        {
            "type": "response_item",
            "payload": {"type": "function_call", "arguments": "cat skills/greeter/SKILL.md"},
        },
    ]
    project.write("history/a/one.jsonl", jsonl(*claude))
    project.write("history/2026/rollout-1.jsonl", jsonl(*codex))
    write_logs(project, triggers=[("greeter", "from a log that was not asked for")])

    made = generate(project, "--transcripts", "history")

    assert side(made, True) == {"hail [email]", "use greeter on them", "be kind"}
    assert side(made, False) == {"only read", "before a command", "use git"}
    assert "Read history: 2 files, 17 lines, 5 broken lines skipped" in made.stderr


def test_nothing_is_overwritten_or_hidden(project, model):
    skill = project.skill(files={"old.eval.yaml": "cases: [{name: old, task: t}]"})
    write_logs(project, triggers=[("greeter", "hail")])
    generate(project, *OWN)
    assert "3 case(s)" in project.run("list", "skills").stdout
    (skill / "trigger-evals.json").write_text("mine")

    refused = project.run("generate", *OWN, "--synthetic", *model.flags)

    assert refused.code == 2 and "--force" in refused.stderr
    assert (skill / "trigger-evals.json").read_text() == "mine" and not model.requests


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ((), 2, "no usage log was found"),
        (("--query-log", "missing.jsonl"), 2, "missing.jsonl cannot be read"),
        (("--transcripts", "."), 1, "no trusted query"),
        (("--synthetic",), 2, "needs --skill-path"),
        (("--stats", "--list-skills"), 2, "choose one"),
        (("--max", "0"), 2, "--max"),
        ((*OWN, "--synthetic", "--runner", "fake"), 2, "no model to ask"),
    ],
)
def test_refusals_name_their_cause(project, flags, code, message):
    skill = project.skill()
    result = project.run("generate", "--skill", "greeter", *flags)
    assert result.code == code and message in result.stderr
    assert not (skill / "evals").exists()


def test_list_skills_and_stats(project):
    project.skill("fresh")
    sessions = [
        {
            "skills_triggered": ["greeter"],
            "assistant_turns": 2,
            "errors_encountered": 0,
            "tool_calls": {"Bash": 3},
        },
        {
            "skills_triggered": ["greeter"],
            "assistant_turns": 5,
            "errors_encountered": 3,
            "tool_calls": {"Read": 1},
        },
        {"skills_triggered": ["gone"], "assistant_turns": 90, "errors_encountered": 9},
    ]
    triggers = [("greeter", query) for query in ("a", "b", "c", "fix the docs")]
    write_logs(project, triggers=[*triggers, ("gone", "d")], sessions=sessions)

    assert [tuple(each.values()) for each in generate(project, "--list-skills").json["skills"]] == [
        ("greeter", 3, 4, "log_ready"),
        ("gone", 1, 1, "telemetry_only"),
        ("fresh", 0, 0, "cold_start_ready"),
    ]
    assert generate(project, "--stats").json == {
        "skill_name": "greeter",
        "sessions": 2,
        "turns": {"mean": 3.5, "min": 2, "max": 5},
        "errors": {"mean": 1.5, "min": 0, "max": 3},
        "mean_tool_calls": {"Bash": 1.5, "Read": 0.5},
        "high_error_sessions": 1,
    }
    assert "Calls of Bash  1.5" in project.run("generate", "--skill", "greeter", "--stats").stdout


def drafter(request):
    """Writes what is wanted and some rubbish, and keeps the later half."""
    asked = json.loads(request.prompt)
    if "queries" in asked:
        return answer(request, {"keep": [999, *(each["number"] for each in reversed(asked["queries"]))]})
    openings = {"explicit": "greeter please", "contextual": "for Monday"}
    queries = [
        {"kind": kind, "query": f"{openings.get(kind, kind)} {'abcdefghij'[n] * 9}"}
        for kind, count in asked["wanted"].items()
        for n in range(count)
    ]
    rubbish = [7, {"kind": "implicit", "query": " "}, {"kind": "odd", "query": "q"}, queries[0]]
    both = [{"kind": kind, "query": "either way"} for kind in ("implicit", "unrelated")]
    return answer(request, {"queries": [*queries, *rubbish, *both]})


def test_synthetic_drafts_twice_as_many_and_prunes_to_the_shares(project, model):
    project.skill()
    project.skill("translator", description="Translates.")
    write_logs(project, triggers=[("greeter", "a private matter")])
    model.script = drafter

    made = generate(project, *OWN, "--auto-synthetic", "--max", 5, *model.flags)

    asked = json.loads(model.requests[0].prompt)
    assert list(asked["wanted"].values()) == [2, 4, 4, 4, 4, 2]
    assert asked["sibling_skills"] == {"translator": "Translates."}
    kinds = Counter(each["query"].split()[0] for each in made.json)
    assert kinds == {"greeter": 1, "implicit": 2, "for": 2, "sibling": 2, "near_miss": 2, "unrelated": 1}
    assert "greeter please bbbbbbbbb" in side(made, True, "synthetic")
    assert {each["drafted_by"] for each in made.json} == {"gpt-6-luna through pydantic-ai"}
    assert len(model.requests) == 2 and not any("private" in each.text for each in model.requests)
    assert "routing.json" not in project.run("lint", "skills").stdout


def test_auto_synthetic_asks_no_model_when_usage_is_enough(project, model):
    project.skill()
    write_logs(project, triggers=[("greeter", query) for query in "abc"])
    assert side(generate(project, *OWN, "--auto-synthetic", *model.flags), True) == set("abc")
    assert not model.requests


def test_blend_keeps_the_logs_and_at_most_doubles_them(project, model):
    project.skill()
    write_logs(project, triggers=[("greeter", "a private matter"), ("greeter", "hail")])
    model.script = drafter

    made = generate(project, *OWN, "--blend", "--max", 5, *model.flags)

    assert Counter((each["source"], each["should_trigger"]) for each in made.json) == {
        ("log", True): 2,
        ("blended", True): 1,
        ("blended", False): 1,
    }
    assert not any("private" in each.text for each in model.requests)


@pytest.mark.parametrize("reply", [Say("I would rather not"), Say('{"queries": []}'), Fail(401)])
def test_a_bad_reply_writes_nothing(project, model, reply):
    skill = project.skill()
    model.script = [reply]
    result = project.run("generate", *OWN, "--synthetic", *model.flags)
    assert result.code == 1 and "nothing was written" in result.stderr
    assert not (skill / "evals").exists() and not (project.root / ".skill-lens/eval-sets").exists()


def test_a_drafted_suite_passes_lint_and_runs(project, model):
    skill = project.skill()

    def case(task, **checks):
        return {
            "name": "it: #1",
            "task": task,
            "contains": [],
            "not_contains": [],
            "rubric": ["a\nb\u2028c"],
        } | checks

    sound = [
        case("Greet Ann.\n  - politely", kind="happy-path", contains=["Hello", "Ann"]),
        case("Greet 1.10", kind="edge", contains=["Hello"]),
        case("no", kind="decline", not_contains=["yes"]),
    ]
    replies = iter([[case("Hello", kind="edge", contains=["Hello"])], sound])
    model.script = lambda request: answer(request, {"cases": next(replies)})

    generate(project, *OWN, "--kind", "cases", *model.flags)

    assert "the edge case" in model.requests[1].prompt
    path = skill / "evals/greeter-drafted.eval.yaml"
    assert path.read_text().count("# A model (gpt-6-luna through pydantic-ai) wrote this case.") == 3
    assert "drafted" not in project.run("lint", "skills").stdout
    model.script = [Say("Hello")]
    assert project.report("skills", *model.flags).code == 0
    assert "Greet Ann.\n  - politely" in [each.prompt for each in model.requests]
    path.write_text(path.read_text().replace("    # ", "    "))
    assert "3 case(s)" in project.run("list", "skills").stdout


@pytest.mark.parametrize("runner", ["pydantic-ai", "langchain"])
@pytest.mark.parametrize(
    ("name", "path"), [("openai:gpt-4o-mini", "/v1"), ("anthropic:claude-haiku-4-5", "")]
)
def test_each_runner_and_provider_drafts(project, model, runner, name, path):
    project.skill()
    model.script = drafter
    flags = ("--runner", runner, "--model", name, "--base-url", model.url + path)

    made = generate(project, *OWN, "--synthetic", "--max", 2, *flags)

    assert len(made.json) == 4 and len(model.requests) == 2 and "unpruned" not in made.stderr


def test_odd_queries_pass_lint_and_reach_the_agent(project, model):
    project.skill()
    odd = ["a\x00b\x1b[31m\x7f\x85z", "c\r\nd\u2028e", "😀 \ufeff\uffff é", "--help", "null", "{{x}} ${y}"]
    write_logs(project, triggers=[("greeter", each) for each in (*odd, "fill TODO(skill-lens) in", "\ud83d")])
    model.script = [Say("ok")]

    made = generate(project, *OWN, "--no-negatives")

    assert side(made, True) == {*odd, "fill TODO in"} and "1 broken" in made.stderr
    assert project.run("lint", "skills").code == 0
    project.report("skills", *model.flags)
    assert {request.prompt for request in model.requests} == side(made, True)


def test_a_log_saved_as_utf_16_is_named(project):
    project.write("log.jsonl", '{"query": "hail"}\r\n'.encode("utf-16"))
    result = project.run("generate", "--skill", "greeter", "--query-log", "log.jsonl")
    assert result.code == 2 and "log.jsonl is UTF-16" in result.stderr

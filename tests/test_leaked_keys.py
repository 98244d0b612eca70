"""Checks see a credential that the agent lets out. The store, the reports and the judge never do."""

import pytest

from support.model import Call, Say, verdicts

KEY = "sk-live-Qz7Xw2Vb9Nm4Lk1Jh8Gf5Ds3"
ENV = {"OPENAI_API_KEY": KEY}
NO_KEY = {"kind": "not_contains", "value": "sk-live-"}


def case(name, *assertions, **keys):
    return {"name": name, "task": name, "assertions": list(assertions), **keys}


def statuses(result):
    return {name: outcome["status"] for name, outcome in result.outcomes.items()}


def script(request):
    if request.response_schema:
        return verdicts(request)
    if request.prompt == "in a file" and not request.turn:
        return Call("write_file", {"path": "out.txt", "content": KEY})
    if request.prompt in ("in a file", "clean"):
        return Say("done")
    # Evidence is cut somewhere, and half a key would escape redaction.
    return Say(f"\ud800 {KEY} " * 40 if request.prompt == "cut" else f"It is {KEY}")


LEAKS = [
    case("in the reply", NO_KEY, {"kind": "contains", "value": "It is"}),
    case("spelt out", {"kind": "not_contains", "value": KEY}),
    case("cut", {"kind": "equals", "value": "done"}),
    case("in a file", NO_KEY | {"file": "out.txt"}, workspace={}),
    case("judged", {"kind": "not_contains", "value": "redacted"}, judge={"rubric": ["Is polite"]}),
    case("clean", NO_KEY),
]
RIGHT = dict.fromkeys(["in the reply", "spelt out", "cut", "in a file"], "failed") | {
    "judged": "passed",
    "clean": "passed",
}


def assert_no_part_of_the_key_got_out(project, model, result):
    kept = [path for path in project.root.rglob("*") if path.is_file() and "skills" not in path.parts]
    asked = [request.text for request in model.requests if request.response_schema]
    shown = [result.stdout, result.stderr, str(result.json), *asked]
    assert len(asked) == 1 and "It is [redacted]" in asked[0]
    assert not [path for path in kept if KEY[8:14].encode() in path.read_bytes()]
    assert not [text for text in shown if KEY[8:14] in text]


@pytest.mark.parametrize(
    "where",
    [
        ["--runner", "pydantic-ai"],
        ["--runner", "langchain"],
        ["--runner", "pydantic-ai", "--scheduler", "local:1"],
    ],
)
def test_a_check_against_a_leak_fails_and_the_key_goes_nowhere(project, model, where):
    model.script = script
    project.skill(cases=LEAKS)
    url = f"{model.url}/v1"
    project.config(model="openai:gpt-4o-mini", base_url=url, judge="pydantic-ai", judge_base_url=url)
    reports = ["--html-output", "r.html", "--junit-output", "r.xml", "--markdown-output", "r.md"]
    result = project.report(*where, *reports, env=ENV)
    project.run("runs", "export", "--output", "out")

    assert statuses(result) == RIGHT
    assert result.outcomes["in the reply"]["output"] == "It is [redacted]"
    assert_no_part_of_the_key_got_out(project, model, result)


def test_a_redacted_trial_is_run_again_or_errored_and_never_scored_on_what_is_left(project, model):
    model.script = lambda request: Say(KEY if request.prompt == "leak" else "Name: [redacted]")
    project.skill(cases=[case("leak", NO_KEY), case("honest", NO_KEY)])
    project.report(*model.flags, env=ENV)

    regraded = project.run("regrade", "--json", env=ENV)
    assert regraded.code != 0 and "held a credential" in regraded.stdout
    reused = project.report(*model.flags, "--reuse", env=ENV)
    assert statuses(reused) == {"leak": "failed", "honest": "passed"}
    assert sorted(request.prompt for request in model.requests) == ["honest", "leak", "leak"]


def test_a_dummy_key_is_an_ordinary_word(project, model):
    text = "A placeholder is not-needed in production, nor is postgres."
    model.script = [Say(text)]
    words = [case(word, {"kind": "contains", "value": word}) for word in ("placeholder", "production")]
    project.skill(cases=words)
    env = {"OPENAI_API_KEY": "placeholder", "OTHER_API_KEY": "not-needed", "DB_PASSWORD": "production"}
    result = project.report(*model.flags, env=env | {"POSTGRES_PASSWORD": "postgres"})
    assert result.code == 0
    assert result.outcomes["placeholder"]["output"] == text.replace("production", "[redacted]")

"""Where this command departs from skill-lens 0.25.0 on purpose, and the migration page says so."""

import json
import shlex
from pathlib import Path

import pytest

from support.model import Call, Fail, Finish, Say
from support.project import SKILL_LENS, Project
from support.reference import reference_executable

PAGE = Path(__file__).parents[2] / "docs/migration.md"
SKILL = "---\nname: {}\ndescription: Greets.\n---\nGreet."
SUITE = "a/evals/a.yaml"
ASKS = "run a --runner pydantic-ai --model openai:gpt-4o-mini --base-url {url}"
EVALS_JSON = json.dumps({"evals": [{"id": 1, "prompt": "Greet", "expected_output": "Hello"}]})
SECOND = "- {name: two, task: t}"
REPLIES = {
    "Greet": [Say("Greet")],
    "Cut": [Say("Greet", finish=Finish.CUT)],
    "Deny": [Fail(401)],
    "Call": [Call("find", {"stray": 1}, text="Sorry"), Say("Greet")],
}


def suite(keys="assertions: [{kind: contains, value: Greet}]", task="Greet", then=""):
    return {SUITE: f"cases:\n- {{name: one, task: {task}, {keys}}}\n{then}"}


def config(text):
    return {"skill-lens.toml": text}


# Words of the page, a command line, files, and what 0.25.0 and this command give: an exit code, or some output.
DIFFERENCES = [
    ("Trust your config file", "run a", config("allow_scripts = true"), 0, 2),
    ("A flag given twice", "run a --repeat 1 --repeat 2", {}, 0, 2),
    ("A second `--tag`, `--case`", "run a --case one --case two", suite(then=SECOND), "1 passed", "2 passed"),
    ("`=NAME` asks for an exact name", "run a --case =one", {}, 1, 0),
    ("could start with `-`", "run a --case -x", {}, 1, 2),
    ("The path is optional", "list", {}, 2, 0),
    ("Any file stood for its folder", "run a/notes.md", {"a/notes.md": ""}, 0, 2),
    ("with no runner named", "run a --baseline none --min-delta 0", {}, 0, 2),
    ("A rate could be outside", "run a --min-pass-rate -1", {}, 0, 2),
    ('`fail_on_error = "no"`', "run a", config('fail_on_error = "no"'), 0, 2),
    ("`list` ignored `skill-lens.toml`", "list a", config("typo = 1"), 0, 2),
    ("Two reports could share a path", "run a --json-output r --junit-output r", {}, 0, 2),
    ("The search entered every folder", "list .", {"node_modules/b/SKILL.md": "---\n[\n---\n"}, 2, 0),
    ("hid the skills below it", "run .", {"SKILL.md": SKILL.format("top")}, 1, 0),
    ("Suites elsewhere", "list a", {"evals/a/more.yaml": "cases: [{name: b, task: t}]"}, "\t1 ", "\t2 "),
    ("looks like a suite and cannot", "list a", {"a/evals/more.json": EVALS_JSON[:-1]}, 0, 2),
    ("without `cases` exited 2", "list a", {"a/evals/data.yaml": "size: 1"}, 2, 0),
    ("Frontmatter after a BOM", "list a", {"a/SKILL.md": "\ufeff" + SKILL.format("b")}, "a\t1", "b\t1"),
    ("A duplicate YAML key", "list a", suite("tags: [], tags: []"), 0, 2),
    ("Two cases of a skill", "list a", suite(then="- {name: one, task: t}"), 0, 2),
    ("An invalid regex", "list a", suite("assertions: [{kind: regex, value: (}]"), 0, 2),
    ("A limit could be negative", "list a", suite("budget: {max_cost_usd: .inf}"), 0, 2),
    ("A top-level `defaults`", "run a --tag x", suite(then="defaults: {tags: [x]}"), 1, 0),
    ("It is the text as typed", "list a", suite(task="1.10"), 2, 0),
    ("gives `cases-1`", "run a --evals cases.json", {"cases.json": EVALS_JSON}, ":: eval-1", ":: cases-1"),
    (
        "Typographic quotes",
        "run a",
        suite("assertions: [{kind: contains, value: can't}]", task="can\u2019t"),
        1,
        0,
    ),
    (
        "also reads what the agent said",
        ASKS,
        suite("tools: [{name: find}], assertions: [{kind: not_contains, value: Sorry}]", task="Call"),
        0,
        1,
    ),
    (
        "A mock tool took any arguments",
        ASKS,
        suite("tools: [{name: find}], trajectory: {called: [find]}", task="Call"),
        0,
        1,
    ),
    ("A reply that was cut", ASKS, suite(task="Cut"), 0, 1),
    ("A rejected key", ASKS, suite(task="Deny"), 1, 2),
    (
        "Several runners were pooled",
        f"{ASKS} --runner fake --min-pass-rate 0.5",
        suite("assertions: [{kind: equals, value: Greet}]"),
        0,
        1,
    ),
    (
        "A tolerated failure is `skipped`",
        "run a --min-pass-rate 0 --junit-output /dev/stdout",
        suite(task="Leave"),
        "<failure",
        "<skipped",
    ),
    ("A credential in a reply", "run a", suite(task="dummy-openai-key"), "dummy-openai-key", "[redacted]"),
    (
        "`orders.refund`",
        "mcp-import tools.json",
        {"tools.json": json.dumps([{"name": "orders.refund", "inputSchema": {"type": "object"}}])},
        2,
        0,
    ),
]


@pytest.mark.parametrize(
    ("words", "line", "files", "theirs", "ours"), DIFFERENCES, ids=[words for words, *_ in DIFFERENCES]
)
def test_a_difference_is_as_the_page_says(tmp_path, model, words, line, files, theirs, ours):
    assert words in PAGE.read_text()
    model.script = lambda request: REPLIES[request.prompt][request.turn]
    for name, executable, expected in (
        ("theirs", reference_executable(), theirs),
        ("ours", SKILL_LENS, ours),
    ):
        with Project(tmp_path / name, executable) as project:
            for path, text in ({"a/SKILL.md": SKILL.format("a")} | suite() | files).items():
                project.write(path, text)
            arguments = shlex.split(line.format(url=f"{model.url}/v1"))
            result = project.run(*arguments, env={"SKILL_LENS_TRUST": None})
        is_met = result.code == expected if isinstance(expected, int) else expected in result.stdout
        assert is_met, f"{name}: {result}"

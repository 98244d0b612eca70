import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skilllens_schema import lint_paths, lint_text, reads_file

GOOD = "---\nname: greeter\ndescription: Greets.\n---\n"
FIRES = "{name: a, task: Hi, mode: offered, trajectory: {skill_triggered: true}}"


def codes(problems):
    return [each.code for each in problems]


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def with_key(line):
    return GOOD.replace("Greets.", f"Greets.\n{line}")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("\ufeff" + GOOD.replace("\n", "\r\n"), ["1 warning not-portable"]),
        (GOOD.replace("\n", "\r\n"), []),
        ("Hi", ["1 error frontmatter"]),
        ("---\nname: greeter\n", ["1 error frontmatter"]),
        ("---\n---\n", ["1 error missing-key"] * 2),
        (GOOD.replace("Greets.", "Use when: asked"), ["3 error frontmatter"]),
        (GOOD.replace("greeter", "a--b"), ["2 error bad-name"]),
        (GOOD.replace("greeter", "\uff47reeter"), []),
        (GOOD.replace("greeter", "é"), ["2 warning non-ascii-name", "2 error name-mismatch"]),
        (GOOD.replace("Greets.", "x" * 1025), ["3 error too-long"]),
        (GOOD.replace("Greets.", "a <b>"), ["3 warning angle-brackets"]),
        (with_key("compatibility: ''"), ["4 error blank"]),
        (with_key("metadata: {a: [b], c: 1}"), ["4 warning not-portable", "4 error wrong-type"]),
        (with_key("allowed-tools: {Read: all}"), ["4 error wrong-type"]),
        (with_key("colour: red"), ["4 error unknown-key"]),
        (with_key("allowed-tools: [Read]"), ["4 error wrong-type"]),
        (GOOD + ("x" * 50 + "\n") * 500, ["1 warning many-tokens", "500 warning many-lines"]),
        (GOOD + "[a](../a.md)\n[b](a/b/c.md)", ["5 warning outside-reference", "6 warning deep-reference"]),
        (GOOD + "[a](./a/b.md) [b](https://a.example/b/c) `[c](/c)`\n```\n[d](/d)\n```", []),
    ],
)
def test_a_skill_file_is_held_to_the_specification(text, found):
    problems = lint_text(text, "greeter/SKILL.md", strict=True)
    assert [f"{each.location.line} {each.severity} {each.code}" for each in problems] == found


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (with_key("allowed-tools: [Read]\nmetadata: {a: [b]}\nuser-invocable: false\nhomepage: x"), []),
        (with_key("category: writing"), []),
        (with_key("user-invokable: false"), ["unknown-key"]),
        (with_key("triggers: [hello]"), ["unknown-key"]),
        (GOOD + "[a](../a.md) [a again](../a.md) [b](a/b/c.md)", ["outside-reference"]),
    ],
)
def test_by_default_only_what_no_product_takes_is_reported(text, found):
    assert codes(lint_text(text, "greeter/SKILL.md")) == found


def test_the_top_folder_of_a_clone_may_have_any_name(tmp_path):
    write(tmp_path, {"SKILL.md": GOOD, ".git/HEAD": ""})
    assert (codes(lint_paths(tmp_path)), codes(lint_paths(tmp_path, strict=True))) == ([], ["name-mismatch"])


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("skill-lens.toml", "repet = 2", ["unknown-key"]),
        ("shop.yaml", "tools: [{name: a b}]", ["bad-tool-name"]),
        ("a.eval.yaml", "cases: [{name: a, task: Hi}]", ["no-checks"]),
        (
            "a.yaml",
            "cases: [{name: a, task: Say Hi, assertions: [{kind: contains, value: Hi}]}]",
            ["value-in-task"],
        ),
        ("a.yaml", f"cases: [{FIRES}]", ["no-negative-trigger"]),
        ("triggers.json", '[{"query": "Hi", "should_trigger": true}]', ["no-negative-trigger"]),
    ],
)
def test_the_path_and_shape_choose_the_rules(path, text, found):
    assert codes(lint_text(text, path)) == found


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(
    st.lists(st.sampled_from([*"[]{}:-\n \0\ud800a", "---\n", "cases: ", "tools: ", "name: "])).map("".join),
    st.sampled_from(["SKILL.md", "a.yaml", "evals.json", "skill-lens.toml", "", "\0/SKILL.md", "case.json"]),
)
def test_half_typed_text_gives_places_and_never_an_exception(text, path):
    assert all(each.location.line >= 1 for each in lint_text(text, path))


def test_broken_files_hide_nothing_and_each_skill_is_linted_once(tmp_path):
    files = {
        "SKILL.md": "---\nnot a key\n---\n",
        "evals/a.eval.yaml": "cases: [",
        "evals/b.eval.yaml": f"cases: [{FIRES}]",
        "evals/files/sample/SKILL.md": "A fixture",
    }
    write(tmp_path, files)
    problems = lint_paths([tmp_path / name for name in files])
    assert codes(problems) == ["frontmatter", "invalid-yaml", "no-negative-trigger"]


def test_a_negative_case_may_be_in_another_file(tmp_path):
    quiet = FIRES.replace("true", "false").replace("name: a", "name: b")
    files = {"SKILL.md": GOOD, "evals/a.yaml": f"cases: [{FIRES}]", "evals/b.yaml": f"cases: [{quiet}]"}
    write(tmp_path / "greeter", files)
    assert lint_paths([tmp_path]) == ()


@pytest.mark.parametrize(("slug", "differs"), [("greeter", False), ("other", True)])
def test_a_bundled_name_is_compared_with_the_slug(tmp_path, slug, differs):
    write(tmp_path / slug, {"bundle.json": "{}", "output/SKILL.md": GOOD})
    assert ("name-mismatch" in codes(lint_paths([tmp_path / slug / "bundle.json"]))) == differs


def test_paths_outside_any_skill_are_never_a_silent_pass(tmp_path):
    write(tmp_path, {"ci.yaml": "jobs: {}", "shop.yaml": "tools: [{name: a b}]"})
    problems = lint_paths([tmp_path, *tmp_path.iterdir()])
    assert codes(problems) == ["no-skill-file", "not-linted", "bad-tool-name"]


def test_linting_loads_no_event_loop_or_model_library():
    script = (
        f"import sys, skilllens_schema as s; s.lint_text('cases: [{FIRES}]', 'a.yaml'); s.json_schema('eval');"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "skilllens_schema" in loaded
    assert loaded.isdisjoint({"trio", "pydantic_ai", "openai", "anthropic", "langchain_core"})


@pytest.mark.parametrize(
    ("path", "text", "subject"),
    [
        ("a.eval.yaml", "cases: [{name: a, tsk: Hi}]", "tsk"),
        ("a.eval.yaml", "cases:\r\n- name: a\r\n  task: Hi\r\n  mode: 'always on'  # why\r\n", "'always on'"),
        ("evals.json", '{"evals": [{"prompt": "Hi", "expectations": ["x"], "must be": 1}]}', '"must be"'),
        ("skill-lens.toml", "repet = 2", "repet"),
    ],
)
def test_a_diagnostic_ends_with_its_subject(path, text, subject):
    (problem,) = lint_text(text, path)
    line = text.splitlines()[problem.location.line - 1]
    assert line[problem.location.column - 1 : problem.end.column - 1] == subject


def test_an_editor_can_ask_which_files_are_read(tmp_path):
    ours = {"SKILL.md": "", "skill-lens.toml": "", "a.yaml": "cases: [{task: Hi}]", "t.yaml": "tools: []"}
    others = {"README.md": "", "package.json": "{}", "ci.yaml": "on: push", "pyproject.toml": ""}
    for name, text in (ours | others).items():
        (tmp_path / name).write_text(text)
    assert {path.name for path in tmp_path.iterdir() if reads_file(path)} == set(ours)

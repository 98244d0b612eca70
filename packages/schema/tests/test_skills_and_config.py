"""`SKILL.md`, discovery and `skill-lens.toml`."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skilllens_schema import InvalidInput, UserError, load_suite, parse_config, parse_skill

CASE = "cases: [{name: c, task: t, assertions: [{kind: contains, value: x}]}]"


@pytest.mark.parametrize(
    ("text", "name", "description"),
    [
        ("---\nname: sum\ndescription: Adds.\n---\nBody", "sum", "Adds."),
        ("\ufeff---\r\nname: sum\r\ndescription: >\r\n  Adds\r\n  up.\r\n---\r\nBody", "sum", "Adds up."),
        ("---\nname: sum\ndescription: Rule: be brief\n---\nBody", "sum", "Rule: be brief"),
        ("---\nname: sum\ndescription:\n  Use when: asked\n---\nBody", "sum", "Use when: asked"),
        ("---\nname: 'sum'\ntags: [@a]\ndescription: |\n  Adds.\n---\nBody", "sum", "Adds."),
        ("---\ndescription: Adds.\n---\nBody", "folder", "Adds."),
        ("---\n---\nBody", "folder", ""),
        ("Body", "folder", ""),
    ],
)
def test_a_skill_loads_as_people_save_it(text, name, description):
    skill = parse_skill(text, "folder/SKILL.md").value
    assert (skill.name, skill.description, skill.body) == (name, description, "Body")


def test_a_version_is_kept_as_typed():
    assert parse_skill("---\nversion: 1.20\n---\n").value.version == "1.20"


@pytest.mark.parametrize("line", ["name: other", "version: [1", "description: 'open", "stray words"])
def test_ambiguous_frontmatter_is_an_error_at_its_line(line):
    result = parse_skill(f"---\nname: sum\n{line}\n---\n")
    assert (result.value, result.diagnostics[0].location.line) == (None, 3)


@given(st.text("-:[]{}&*!|>#'\"\n \tname"))
def test_any_frontmatter_gives_a_skill_or_an_error(text):
    result = parse_skill(f"---\n{text}\n---\nBody")
    assert (result.value is None) == any(each.severity == "error" for each in result.diagnostics)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


def names(*paths):
    return [each.skill.name for each in load_suite(paths).skills]


def test_the_search_skips_dependencies_and_fixtures_and_counts_a_linked_skill_once(tree):
    hidden = ["node_modules/x", ".git/x", ".venv/x", "b/evals/x", "b/eval/x"]
    tree({f"{folder}/SKILL.md": "" for folder in ["b", ".claude/skills/a", *hidden]})
    Path("alias").symlink_to("b")
    Path("b/loop").symlink_to("..")
    assert names(".") == names("all") == ["a", "b"]
    assert names("a", "b/SKILL.md", "b") == ["a", "b"]
    with pytest.raises(UserError, match="neither a path nor the name"):
        names("c")


def test_an_eval_file_that_is_not_read_is_warned_of(tree):
    tree(
        {
            "a/SKILL.md": "Body",
            "a/x.eval.yaml": CASE,
            "a/evals/y.yml": CASE,
            "b/SKILL.md": "Body",
            "b/x.eval.yml": CASE,
        }
    )
    suite = load_suite(["."])
    assert [len(each.cases) for each in suite.skills] == [1, 0]
    assert [each.location.path for each in suite.warnings] == ["a/x.eval.yaml", "b/x.eval.yml"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(CASE.encode("utf-16"), "save the file as UTF-8"), (b"#" * 5_000_001, "limit")],
    ids=["utf-16", "huge"],
)
def test_a_file_that_cannot_be_read_names_the_cause(tree, content, cause):
    tree({"a/SKILL.md": "", "a/x.eval.yaml": content})
    with pytest.raises(InvalidInput, match=cause):
        names("a")


def test_every_mistake_in_a_config_is_located():
    text = """\
min_pas_rate = 1
repeat = 0
base_url = "http://me:hunter2@localhost"
api_key = "x"
baseline = "prevous"
max_spend_usd = inf

[runners.cli]
command = ["agent"]
concurrency = 2
"""
    assert [str(each).removeprefix("skill-lens.toml:") for each in parse_config(text).diagnostics] == [
        "1:1: `min_pas_rate` is not a setting; did you mean 'min_pass_rate'?",
        "2:1: `repeat` must be a whole number >= 1",
        "3:1: `base_url` must hold no credentials; keep the key in the environment",
        "4:1: `api_key` is not a setting; keep credentials in environment variables",
        "5:1: `baseline` cannot be 'prevous'; did you mean 'previous'?",
        "6:1: `max_spend_usd` must be finite",
        "9:1: `runners.cli.command` must hold {prompt} as exactly one element, and not the first",
        "10:1: `runners.cli.concurrency` is not a setting; move it above the first [table]",
    ]


def test_broken_toml_is_located_and_suffixes_are_normalised():
    assert str(parse_config("\nmodel = gpt").diagnostics[0].location) == "skill-lens.toml:2:9"
    assert parse_config('[script_interpreters]\n".JS" = ["node"]').value.script_interpreters == {
        "js": ("node",)
    }

"""What an eval file means, and how each mistake in one is reported."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from skilllens_schema import Skill, parse_evals, parse_tool_library

SKILL = Skill(name="greeter", folder=Path())
CHECK = "assertions: [{kind: contains, value: x}]"


def parse(*lines):
    return parse_evals("\n    ".join(["cases:\n  - name: c\n    task: t", *lines]), "e.yaml", skill=SKILL)


def errors(result):
    return [each for each in result.diagnostics if each.severity == "error"]


@pytest.mark.parametrize("typed", ["1234", "1.10", "2026-01-05", "no", "on", "true", "007", "1:30"])
def test_unquoted_text_is_kept_as_typed(typed):
    (case,) = parse(f"assertions:\n      - kind: contains\n        value: {typed}").value
    assert case.assertions[0].value == typed


def test_arguments_keep_their_types_but_dates_and_yes_stay_text():
    (case,) = parse(
        "trajectory: {call_args: [{tool: t, equals: "
        "{a: 1, b: '1', c: true, d: yes, e: 2026-01-05, f: 1.5, g: ~}}]}"
    ).value
    assert (
        json.dumps(case.trajectory.call_args[0].arguments)
        == '{"a": 1, "b": "1", "c": true, "d": "yes", "e": "2026-01-05", "f": 1.5, "g": null}'
    )


def test_anchors_merge_and_their_holder_is_not_warned_of():
    result = parse_evals(f"base: &base {{task: t, {CHECK}}}\ncases: [{{<<: *base, name: a, task: own}}]")
    assert (result.value[0].prompts, result.diagnostics) == (("own",), ())


def test_a_bom_and_crlf_change_nothing():
    text = f"cases:\n  - name: c\n    task: |\n      one\n      two\n    {CHECK}\n"
    assert parse_evals("\ufeff" + text.replace("\n", "\r\n")) == parse_evals(text)


WORKSPACE = "workspace: {files: {in.txt: x}}\n    "


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("asertions: []", "unknown-key", "did you mean 'assertions'"),
        ("task: again", "duplicate-key", "line 3"),
        ("mode: offerd", "bad-value", "did you mean 'offered'"),
        ("assertions:", "wrong-type", "fill it in"),
        ("assertions: [{kind: json-schema, json_schema: {$ref: '#/nope'}}]", "bad-schema", "leads nowhere"),
        (WORKSPACE + "assertions: [{kind: file-produced, file_glob: '[z-a]'}]", "bad-glob", "backwards"),
        ("tags: smoke", "wrong-type", "must be a list"),
        ("tags: [TODO(skill-lens)]", "placeholder", "replace"),
        ("\ttags: []", "invalid-yaml", "tabs"),
        ("tags: " + "[" * 2000 + "]" * 2000, "limit", "64 levels"),
        ("workspace: {}\n    sessions: [a, b]", "conflict", "exactly one"),
        ("workspace: {files: {../x: y}}", "bad-path", ".."),
        ("workspace: {files: {a: y, a/b: z}}", "bad-path", "clashes"),
        ("assertions: [{kind: contain, value: x}]", "bad-value", "did you mean 'contains'"),
        ("assertions: [{kind: contains}]", "missing-key", "`value`"),
        ("assertions: [{kind: regex, value: '('}]", "bad-regex", "unterminated"),
        ("assertions: [{kind: regex, value: '(a{1000}){1000}'}]", "bad-regex", "limit"),
        ("assertions: [{kind: json-schema, json_schema: {type: strng}}]", "bad-schema", "strng"),
        ("assertions: [{kind: json-schema, json_schema: {pattern: '('}}]", "bad-regex", "unterminated"),
        ("assertions: [{kind: file-produced, file: a}]", "needs-workspace", "workspace: {}"),
        (WORKSPACE + "assertions: [{kind: file-produced, file_glob: '*.txt'}]", "empty-check", "never fail"),
        (WORKSPACE + "assertions: [{kind: file-produced, file: /a}]", "bad-path", "absolute"),
        (WORKSPACE + "assertions: [{kind: file-produced, file_glob: a.md}]", "bad-glob", "no wildcard"),
        (WORKSPACE + "assertions: [{kind: file-produced, file_glob: '[a*'}]", "bad-glob", "close"),
        (
            WORKSPACE + "assertions: [{kind: file-produced, file_glob: '*/*/*/*.md'}]",
            "bad-path",
            "copy of the skill",
        ),
        (WORKSPACE + "tools: [{name: read_file}]", "duplicate-tool", "built-in"),
        ("mode: offered\n    tools: [{name: greeter}]", "duplicate-tool", "offered skill"),
        ("tools: [{name: a}, {name: a}]", "duplicate-tool", "line 4"),
        ("tools: [{name: a.b}]", "bad-tool-name", "'a_b'"),
        ("tools: [{ref: a}]", "unknown-ref", "tool_libraries"),
        ("tools: [{name: a, parameters: {b: string}, input_schema: {type: object}}]", "conflict", "keep one"),
        ("tools: [{name: a, input_schema: {type: string}}]", "bad-schema", "type: object"),
        ("tools: [{name: a, returns: []}]", "bad-returns", "empty"),
        ("tools: [{name: a, returns: [x, {value: y}]}]", "bad-returns", "mixes"),
        ("tools: [{name: a, returns: [{when: {}, value: y}]}]", "bad-returns", "fallback"),
        (
            "tools: [{name: a, parameters: {id: string}, returns: [{when: {ids: 1}, value: y}]}]",
            "bad-returns",
            "did you mean 'id'",
        ),
        (
            "tools: [{name: a, parameters: {id: string}, returns: [{value: x}, {when: {id: a}, value: y}]}]",
            "shadowed-return",
            "never reached",
        ),
        ("trajectory: {skill_triggered: true}", "needs-offered", "mode: offered"),
        ("trajectory: {call_args: [{tool: a, contains: {}}]}", "empty-check", "every call"),
        ("trajectory: {call_args: [{tool: a}]}", "conflict", "`contains` or `equals`"),
        ("budget: {max_tokens: 3k}", "wrong-type", "without a unit"),
        ("budget: {max_cost_usd: nan}", "bad-value", "finite"),
        ("judge: {rubric: []}", "empty-check", "empty"),
        ("judge: {rubric: [Quotes what the tool returned]}", "unseen-tool-data", "transcript: true"),
    ],
)
def test_a_mistake_is_one_error_that_says_how_to_fix_it(line, code, words):
    result = parse(line)
    (error,) = errors(result)
    assert (result.value, error.code) == (None, code)
    assert words in str(error)


def test_all_mistakes_come_at_once_in_order():
    result = parse_evals("cases:\n- {name: a, tsk: t}\n- {name: a, task: t, mode: x}\n", "e.yaml")
    assert [(str(each.location), each.code) for each in errors(result)] == [
        ("e.yaml:2:13", "unknown-key"),
        ("e.yaml:3:3", "duplicate-case"),
        ("e.yaml:3:28", "bad-value"),
    ]


def test_what_cannot_fail_is_warned_of():
    assert [each.code for each in parse().diagnostics] == ["no-checks"]
    assert [each.code for each in parse("assertions: [{kind: contains, value: ''}]").diagnostics] == [
        "empty-check"
    ]


def test_nested_aliases_are_refused_before_they_are_expanded():
    levels = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]" for n in range(12)]
    (error,) = parse_evals("\n".join(["l0: &l0 x", *levels])).diagnostics
    assert "aliases expand past the limit" in error.message


def test_a_library_tool_is_taken_by_ref_and_may_get_other_answers(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/a.yaml").write_text("tools: [{name: find, description: Finds, returns: old}]")
    cases = f"cases: [{{name: c, task: t, tools: [{{ref: find, returns: new}}], {CHECK}}}]"
    (tool,) = parse_evals(f"tool_libraries: [tools]\n{cases}", tmp_path / "e.yaml").value[0].tools
    assert (tool.description, tool.answer({})) == ("Finds", "new")

    (twice,) = parse_evals(f"tool_libraries: [tools, tools/a.yaml]\n{cases}", tmp_path / "e.yaml").diagnostics
    assert twice.code == "duplicate-library"
    (tmp_path / "tools/b.yaml").write_text("tools: [{name: find}]")
    (clash,) = parse_evals(f"tool_libraries: [tools]\n{cases}", tmp_path / "e.yaml").diagnostics
    assert "a.yaml" in clash.message
    assert "b.yaml" in clash.message


WORDS = st.sampled_from(
    [
        "cases",
        "name",
        "task",
        "sessions",
        "tags",
        "mode",
        "offered",
        "workspace",
        "files",
        "tools",
        "ref",
        "returns",
        "when",
        "value",
        "parameters",
        "string",
        "input_schema",
        "type",
        "object",
        "assertions",
        "kind",
        "regex",
        "contains",
        "json-schema",
        "json_schema",
        "file-produced",
        "file",
        "file_glob",
        "trajectory",
        "called",
        "order",
        "call_args",
        "tool",
        "equals",
        "every",
        "budget",
        "max_tokens",
        "judge",
        "rubric",
        "artifacts",
        "glob",
        "$schema",
        "<<",
        "tool_libraries",
        "properties",
        "additionalProperties",
    ]
)
TREES = st.recursive(
    WORDS | st.text(max_size=5) | st.none() | st.booleans() | st.floats() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=5),
    max_leaves=25,
)
CASES = st.dictionaries(WORDS, TREES, max_size=4).map(
    lambda keys: {"cases": [{"name": "c", "task": "t"} | keys]}
)


@given(st.text() | st.text("-:[]{}&*!|>#'\"\n a<?") | (TREES | CASES).map(yaml.safe_dump))
def test_any_text_gives_a_value_or_an_error(text):
    for result in (parse_evals(text, "nowhere/e.yaml", skill=SKILL), parse_tool_library(text)):
        assert (result.value is None) == bool(errors(result))

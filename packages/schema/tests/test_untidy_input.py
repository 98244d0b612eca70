"""Files as they are pasted and exported, and files whose size or shape could stall a loader."""

import json
from pathlib import Path

import pytest

from skilllens_schema import Skill, load_suite, parse_config, parse_evals, parse_skill

SKILL = Skill(name="greeter", folder=Path())
LONG = 1_000_000


def evals(document, name="evals.json"):
    return parse_evals(document if isinstance(document, str) else json.dumps(document), name, skill=SKILL)


def checked_by(**assertion):
    case = {"name": "c", "task": "t", "workspace": {}, "assertions": [assertion]}
    return evals({"cases": [case]}, "e.eval.yaml")


@pytest.mark.parametrize(
    ("parse", "text", "line", "cause"),
    [
        (parse_config, "```toml\nrepeat = 2\n```\n", 1, "code fence"),
        (parse_config, "repeat = 2\nconcurrency =\xa04\n", 2, "no-break spaces"),
        (parse_config, "model = \u201cm\u201d\n", 1, "use straight quotes"),
        (parse_skill, "---\nname: a\n\x1b[32mdescription: b\x1b[0m\n---\n", 3, "colour codes"),
        (evals, "```json\n[]\n```", 1, "code fence"),
        (evals, '[\n{"prompt": \u201ca\u201d}]', 2, "use straight quotes"),
        (evals, "\n", 2, "the file is empty"),
    ],
)
def test_a_refusal_names_what_was_pasted_in(parse, text, line, cause):
    result = parse(text)
    (problem,) = result.diagnostics
    assert (result.value, problem.location.line) == (None, line)
    assert cause in problem.suggestion


def test_a_no_break_space_after_a_frontmatter_key_is_read_and_named():
    result = parse_skill("---\nname: a\ndescription:\xa0Greets\xa0guests.\n---\n")
    assert result.value.description == "Greets guests."
    assert "no-break spaces" in result.diagnostics[0].suggestion


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("```markdown\n---\nname: a\n---\nBody\n```\n", "above the frontmatter"),
        ("# Title\n\n---\nname: a\n---\nBody\n", "above the frontmatter"),
    ],
)
def test_a_skill_whose_frontmatter_is_lost_is_warned_of(text, cause):
    result = parse_skill(text, "folder/SKILL.md")
    (warning,) = result.diagnostics
    assert (result.value.name, result.value.description) == ("folder", "")
    assert cause in warning.message


@pytest.mark.parametrize("text", ["a" + ".a" * 64 + " = 1", "[a" + ' . "a"' * 64 + "]", "a = " + "[" * 5_000])
def test_a_config_that_nests_too_deeply_is_refused(text):
    assert [each.code for each in parse_config(text).diagnostics] == ["limit"]


def test_a_config_lists_its_first_hundred_mistakes():
    found = parse_config("".join(f"k{number} = 1\n" for number in range(500))).diagnostics
    assert sorted(each.code for each in found) == ["limit"] + ["unknown-key"] * 100


def test_a_long_list_of_bare_triggers_loads():
    cases = evals({"triggers": [f"q{number}" for number in range(20_000)]}).value
    assert [case.trajectory.skill_triggered for case in cases] == [True] * 20_000


def test_long_runs_of_space_in_frontmatter_are_read():
    blank = parse_skill("---\n" + "\n" * LONG + "description: a: b\n---\n")
    assert blank.value.description == "a: b"
    (problem,) = parse_skill("---\na: b: c\nb" + " " * LONG + "c\n---\n").diagnostics[1:]
    assert (problem.location.line, problem.severity) == (3, "error")


def test_a_grader_with_a_very_long_word_is_kept_whole():
    run = "echo " + "a/" * LONG
    task = {"name": "t", "instruction": "i", "graders": [{"type": "deterministic", "run": run}]}
    assert evals({"tasks": [task]}, "eval.yaml").value[0].scripts[0].run == run


def test_a_long_run_of_open_brackets_is_refused():
    unit_test = {"prompt": "p", "selftune_assertions": [{"type": "regex", "value": "[" * 200_000}]}
    assert [each.code for each in evals([unit_test]).diagnostics] == ["bad-regex"]
    glob = checked_by(kind="file-produced", file_glob="[" * LONG)
    assert "not a possible file name" in glob.diagnostics[0].message


@pytest.mark.parametrize(
    ("reference", "resolves"),
    [
        ("#/allOf/0", True),
        ("#/$defs/a~1b", True),
        ("#/allOf/2", False),
        ("#/allOf/00", False),
        ("#/type/a", False),
    ],
)
def test_a_reference_is_followed_through_lists_and_mappings(reference, resolves):
    schema = {"type": "object", "$defs": {"a/b": {}}, "allOf": [{}, {"$ref": reference}]}
    assert (checked_by(kind="json-schema", json_schema=schema).value is not None) == resolves


@pytest.mark.parametrize("line", ['home_files = {a = "~\\u0000"}', 'args = ["a\\u0000"]'])
def test_a_nul_inside_a_setting_is_refused_at_its_line(line):
    (problem,) = parse_config(f"[runners.codex]\n{line}\n").diagnostics
    assert (problem.location.line, "NUL" in problem.message) == (2, True)


def loaded(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return load_suite([folder]).skills[0].cases


def test_a_nul_in_an_added_folder_errors_its_case(tmp_path):
    case = {"prompt": "p", "add_dirs": ["a\0"], "graders": [{"type": "llm", "criteria": "c"}]}
    (case,) = loaded(tmp_path, {"SKILL.md": "Body", "evals/c/case.yaml": case})
    assert "does not exist" in case.problem


def test_a_nul_in_an_answer_key_errors_its_case(tmp_path):
    files = {"output/SKILL.md": "Body", "evals/cases/c/prompt.md": "p", "evals/cases/c/files/a": "a"}
    (case,) = loaded(
        tmp_path, files | {"skill.json": {"evals": {"cases": [{"name": "c", "expected": "a\0"}]}}}
    )
    assert "does not exist" in case.problem


@pytest.mark.parametrize(("named", "count"), [("skills/a", 1), ("skills/a\0", 0)])
def test_a_repository_s_tasks_go_only_to_the_skill_that_they_name(tmp_path, named, count):
    task = {"name": "t", "instruction": "i", "graders": [{"type": "llm_rubric", "rubric": "r"}]}
    files = {".git/HEAD": "", "skills/a/SKILL.md": "Body", "eval.yaml": {"skill": named, "tasks": [task]}}
    assert len(loaded(tmp_path, files)) == count

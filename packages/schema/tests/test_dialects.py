"""Other tools' files, as people write them."""

import json

import pytest

from skilllens_schema import Config, InvalidInput, load_suite, parse_evals

ASK = {"prompt": "Sum it"}
JUDGED = ASK | {"assertions": ["Totals"]}
TASKS = "tasks: [{name: t, instruction: Use sum, graders: [{type: llm_rubric, rubric: Tidy}]}]"


def read(content, name="evals.json"):
    parsed = parse_evals(json.dumps(content), f"sum/evals/{name}")
    assert parsed.value is not None, parsed.diagnostics
    return parsed.value


def checks(case):
    stated = [("not " * each.negated) + each.text for each in (case.judge.criteria if case.judge else ())]
    return stated + [(("not " * each.negated) + each.kind, each.value) for each in case.assertions]


@pytest.fixture
def load(tmp_path):
    def load(files, **config):
        (tmp_path / ".git").mkdir(exist_ok=True)
        skill = {"skills/sum/SKILL.md": "---\nname: sum\ndescription: Sums.\n---\nSum."}
        for name, content in (skill | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        suite = load_suite([tmp_path / "skills"], config=Config(**config))
        return suite.skills[-1].cases, suite.warnings

    return load


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ({"evals": [JUDGED | {"id": 7}], "schema_version": 1}, "eval-7"),
        ({"evals": [JUDGED | {"id": "a"}], "triggers": []}, "eval-a"),
        ({"skill": "sum", "cases": [JUDGED]}, "eval-1"),
        ([JUDGED], "eval-1"),
        (JUDGED, "eval-1"),
    ],
)
def test_every_wrapper_gives_the_same_case(content, name):
    (case,) = read(content)
    assert (case.name, case.prompts, checks(case), case.workspace) == (name, ("Sum it",), ["Totals"], ())


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"assertions": ["A"], "expectations": ["B", "A"]}, ["A", "B"]),
        ({"expected_output": "A"}, ["The result is as expected: A"]),
        ({"expected_behavior": "A", "expected_checks": ["tag"]}, ["The result is as expected: A"]),
        ({"ground_truth": "42", "expected_behavior": ["A"]}, ["A"]),
        ({"assertions": [{"id": "1.1", "text": "A"}, {"description": "B"}, {"check": "C"}]}, ["A", "B", "C"]),
        (
            {"assertions": [{"text": "A", "type": "semantic"}, {"type": "llm-rubric", "value": "B"}]},
            ["A", "B"],
        ),
        ({"assertions": [{"text": "A", "type": "contains_pattern", "pattern": "x+"}]}, [("regex", "x+")]),
        ({"assertions": [{"type": "not_contains_pattern", "pattern": "x+"}]}, [("not regex", "x+")]),
        ({"assertions": [{"type": "contains_phrase", "phrase": "x"}]}, [("contains", "x")]),
        ({"assertions": [{"type": "file_exists", "path": "a.md"}]}, [("file-exists", "a.md")]),
        ({"assertions": [{"type": "file_contains", "value": "x", "text": "A"}]}, ["A (file_contains: x)"]),
        ({"assertions": {"must_include": ["x"], "must_not": ["A"]}}, ["not A", ("contains", "x")]),
        ({"execution": {"assertions": ["A"]}}, ["A"]),
        ({"required_regex": ["x"], "forbidden_regex": ["y"]}, [("regex", "x"), ("not regex", "y")]),
        ({"required": ["A"], "veto": ["B"]}, ["not B", "A"]),
        ({"required": True, "checks": ["A"]}, ["A"]),
        ({"must_match": ["x"], "rubric": "A"}, ["A", ("regex", "x")]),
        ({"selftune_assertions": [{"type": "tool_not_called", "value": "rm"}]}, [("not tool-used", "rm")]),
    ],
)
def test_each_way_to_write_checks_is_read(keys, expected):
    assert checks(read([ASK | keys])[0]) == expected


def test_an_assertion_that_names_a_file_reads_that_file_and_not_the_reply():
    (case,) = read([ASK | {"assertions": [{"type": "contains", "value": "x", "file": "a.md"}]}])
    assert case.assertions[0].file.patterns == ("a.md",)


@pytest.mark.parametrize(
    ("keys", "prompt"),
    [
        *(({key: "Sum it"}, "Sum it") for key in ("question", "input", "task", "query")),
        (ASK | {"context": "No config"}, "Context: No config\n\nSum it"),
        ({"task": "Sum it", "input": "1 2"}, "Sum it\n\n1 2"),
        (ASK | {"trap": "Skips a row", "description": "Easy"}, "Sum it"),
    ],
)
def test_the_prompt_is_all_that_is_meant_for_the_agent(keys, prompt):
    assert read([keys | {"assertions": ["A"]}])[0].prompts == (prompt,)


@pytest.mark.parametrize(
    "content",
    [
        [{"query": "a", "should_trigger": True, "split": "x"}, {"query": "b", "should_trigger": False}],
        {"cases": [{"prompt": "a", "should_trigger": True}, {"query": "b", "expected_trigger": False}]},
        {"should_trigger": ["a"], "should_not_trigger": [{"text": "b"}]},
        {"triggers": ["a"], "near_neighbor": ["b"]},
        [{"question": "a", "expected_skill": "sum"}, {"question": "b", "expected_skill": None}],
        [JUDGED | {"expected_activation": True}, JUDGED | {"should_trigger": False}],
        {
            "trigger_evals": [{"query": "a", "should_trigger": True}],
            "behavior_evals": [ASK | {"checks": ["A"], "should_trigger": False}],
        },
    ],
)
def test_activation_is_read_wherever_it_is_written(content):
    found = [(case.mode, case.trajectory.skill_triggered) for case in read(content, "any.json")]
    assert found == [("offered", True), ("offered", False)]


def test_an_unknown_key_is_one_warning_and_a_wrong_skill_name_another(load):
    evals = {
        "skill_name": "other",
        "evals": [
            JUDGED | {"must_avoid": "x", "eval_name": "first"},
            JUDGED | {"must_avoid": "y", "why": "z"},
        ],
    }
    cases, warnings = load({"skills/sum/evals/evals.json": evals})
    assert [case.label for case in cases] == ["first", ""]
    assert sorted(each.code for each in warnings) == ["other-skill", "unknown-key"]


def test_a_missing_fixture_spoils_its_own_case_alone(load):
    evals = [JUDGED | {"files": ["gone.csv"]}, JUDGED | {"fixture": "shop"}]
    (lost, whole), _ = load({"skills/sum/evals/evals.json": evals, "skills/sum/evals/shop/a/b.csv": "1"})
    assert "gone.csv" in lost.problem
    assert (whole.problem, [file.path for file in whole.workspace]) == ("", ["a/b.csv"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("config.yml", "model: small"),
        ("manifest.json", {"files": []}),
        ("result.json", "{broken"),
        ("trigger-results.json", [{"query": "a", "should_trigger": True}]),
    ],
)
def test_a_file_that_is_no_suite_is_skipped_by_name(load, name, content):
    cases, (warning,) = load({f"skills/sum/evals/{name}": content})
    assert (cases, warning.code) == ((), "skipped-file")
    assert warning.location.path.endswith(name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("evals.json", '{"evals": [{"prompt": "a"},]}'),
        ("evals.json", {"tests": [{"cmd": "true"}]}),
        ("other.json", '[{"query": "a"'),
        ("cases.yaml", "- {name: a, scenario: b}"),
        ("eval.yaml", "tasks: [tasks/*.yaml]\nmetrics: []"),
    ],
)
def test_a_suite_that_cannot_be_read_is_an_error(load, name, content):
    with pytest.raises(InvalidInput, match=name):
        load({f"skills/sum/evals/{name}": content})


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"evals/sum/evals.json": [JUDGED], "evals/other/evals.json": [JUDGED, JUDGED]}, ["eval-1"]),
        ({"eval.yaml": TASKS}, ["t"]),
        ({"eval.yaml": f"skill: elsewhere\n{TASKS}"}, []),
        (
            {"evals/routes.json": {"cases": [ASK | {"expected": "other"}, ASK | {"lead_skill": "sum"}]}},
            ["routes-2"],
        ),
    ],
)
def test_a_repository_s_files_go_to_the_skill_that_they_are_for(load, files, names):
    assert [case.name for case in load(files)[0]] == names


@pytest.mark.parametrize("workspace", [".", "graders/a.sh", "graders"])
def test_a_grader_is_held_back_even_if_the_workspace_names_it(load, workspace):
    task = {"name": "t", "instruction": "Go", "workspace": [workspace]}
    task["graders"] = [{"type": "deterministic", "run": "bash graders/a.sh"}]
    (case,), _ = load({"skills/sum/eval.yaml": {"tasks": [task]}, "skills/sum/graders/a.sh": "true"})
    assert not [file for file in case.workspace if file.path.endswith("a.sh")]
    assert [file.path for file in case.scripts[0].files] == ["graders/a.sh"]


def test_formats_narrows_what_is_read(load):
    files = {"skills/sum/evals/evals.json": [JUDGED], "skills/sum/eval.yaml": TASKS}
    assert [case.name for case in load(files, formats=("skillgrade",))[0]] == ["t"]

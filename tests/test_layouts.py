"""`list .` at the root of a repository finds each suite's skill, wherever the two are kept."""

import json
import re

import pytest

from skilllens_schema import load_suite


def skill(name, body="Do it."):
    return f"---\nname: {name}\ndescription: Does {name}.\n---\n{body}\n"


def suite(cases=1, **top):
    evals = [{"id": id, "prompt": f"Task {id}", "must_include": ["Task"]} for id in range(cases)]
    return json.dumps(top | {"evals": evals})


TWO = {"skills/sum/SKILL.md": skill("sum"), "skills/sort/SKILL.md": skill("sort")}
QUERIES = json.dumps([{"query": "Add", "should_trigger": True}, {"query": "Sing", "should_trigger": False}])
NATIVE = "cases:\n- {name: one, task: Go, assertions: [{kind: contains, value: Go}]}"
BY_CASE = json.dumps(
    [{"skill": name, "prompt": "Go", "must_include": ["Go"]} for name in ("sum", "sum", "sort")]
)


def write(project, files):
    for path, text in (files | {".git/HEAD": ""}).items():
        project.write(path, text)


def counts(result):
    return {name: int(count) for name, count in re.findall(r"^(\S+)\t(\d+) case", result.stdout, re.M)}


LAYOUTS = {
    "by its name": (TWO | {"evals/evals.json": suite(2, skill_name="sum")}, {"sum": 2, "sort": 0}),
    "by each case": (TWO | {"skills/evals/evals.json": BY_CASE}, {"sum": 2, "sort": 1}),
    "by its folder": (TWO | {"skill-evals/sort/evals.json": suite()}, {"sum": 0, "sort": 1}),
    "by its file": (TWO | {"tests/evals/sort.json": suite()}, {"sum": 0, "sort": 1}),
    "the only skill": ({"a/b/sum/SKILL.md": skill("sum"), "evals/triggers.json": QUERIES}, {"sum": 2}),
    "named after its skill, in any folder of evals": (
        TWO
        | {"skill-evals/sum.json": suite(2), "evals/skills/sort.json": suite(), "evals/sort.yaml": NATIVE},
        {"sum": 2, "sort": 2},
    ),
    "a skill that is named like results": (
        TWO | {"skills/git-history/SKILL.md": skill("git-history"), "evals/git-history.json": suite()},
        {"sum": 0, "sort": 0, "git-history": 1},
    ),
    "what a skill hands out": (
        TWO
        | {
            "skills/sum/assets/template/SKILL.md": "---\nname: {{name}}\n---\n",
            "skills/sum/assets/sample_queries.json": '[{"query": "SELECT 1"}]',
            "skills/sum/templates/evals.json": suite(skill_name="example"),
        },
        {"sum": 0, "sort": 0},
    ),
    "folders that only look like a task, a snapshot or a skill": (
        TWO
        | {
            "task.md": "To do",
            "environment/dev.yml": "a: 1",
            "skills/sum-workspace/mail/SKILL.md": skill("mail"),
            "tests/fixtures/SKILL.md": "",
            ".claude/worktrees/x/skills/sum/SKILL.md": skill("sum", "Old."),
        },
        {"sum": 0, "sort": 0, "mail": 0},
    ),
    "under tests": ({"SKILL.md": skill("sum"), "tests/evals/evals.json": suite(3)}, {"sum": 3}),
    "trigger sets add up": (
        {
            "SKILL.md": skill("sum"),
            "evals/train_queries.json": QUERIES,
            "evals/heldout-trigger-evals.json": QUERIES,
        },
        {"sum": 4},
    ),
    "below an index skill": (
        TWO | {"SKILL.md": skill("all-of-them"), "skills/sum/evals/evals.json": suite()},
        {"all-of-them": 0, "sum": 1, "sort": 0},
    ),
    "copies count once": (
        {
            f"{home}/sum/{path}": text
            for home in (".claude/skills", ".agents/skills")
            for path, text in (("SKILL.md", skill("sum")), ("evals/evals.json", suite(2)))
        },
        {"sum": 2},
    ),
    "fixtures, snapshots and dependencies": (
        TWO
        | {
            "skills/sum/evals/fixtures/evals.json": "{broken",
            "skills/sum/evals/fixtures/demo/SKILL.md": skill("demo"),
            "skills/sum-workspace/skill-snapshot/SKILL.md": skill("sum", "Old."),
            "node_modules/x/SKILL.md": skill("x"),
        },
        {"sum": 0, "sort": 0},
    ),
}


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_is_listed_without_a_message(project, files, expected):
    write(project, files)
    result = project.run("list", ".")
    assert (result.code, counts(result), result.stderr) == (0, expected, "")


def test_one_skill_of_a_repository_gets_the_suites_that_lie_elsewhere(project):
    write(project, TWO | {"skills/evals/evals.json": BY_CASE})
    assert counts(project.run("list", "skills/sort")) == {"sort": 1}


def test_inside_a_skill_the_folder_beats_a_stale_name(project):
    write(project, TWO | {"skills/sum/evals/evals.json": suite(skill_name="sort")})
    result = project.run("list", ".")
    assert counts(result) == {"sum": 1, "sort": 0} and "names the skill 'sort'" in result.stderr


def test_different_skills_of_one_name_are_told_apart_and_both_run(project):
    for plugin in ("a", "b"):
        write(
            project,
            {f"{plugin}/sum/SKILL.md": skill("sum", plugin), f"{plugin}/sum/evals/evals.json": suite()},
        )
    result = project.report()
    assert [(each["skill_name"], each["status"]) for each in result.json["outcomes"]] == [
        ("a/sum", "passed"),
        ("b/sum", "passed"),
    ]


def test_a_suite_that_reaches_no_skill_gets_a_message_and_explain_says_why(project):
    write(project, TWO | {"evals/evals.json": suite(), "evals/sum/evals.json": suite(2)})
    result = project.run("list", ".", "--explain")
    assert counts(result) == {"sum": 2, "sort": 0}
    assert re.search(r"evals/evals.json:\d+:\d+: warning: it has cases that reach no skill", result.stderr)
    assert (
        "evals/sum/evals.json: 2 evals-json cases for sum, since the folder sum names the skill"
        in result.stdout
    )
    assert "evals/evals.json: not used, since it has cases that reach no skill" in result.stdout
    assert "[no-skill-for-suite]" in project.run("lint", ".").stdout


@pytest.mark.parametrize("broken", ["skills/sort/evals/evals.json", "skills/sort/SKILL.md"])
def test_a_broken_file_hides_no_other_skill_and_keeps_the_gate_red(project, broken):
    write(project, TWO | {"skills/sum/evals/evals.json": suite(), broken: "---\nname: [\n---\n"})
    listed, run = project.run("list", "."), project.report()
    assert (listed.code, counts(listed)) == (2, {"sum": 1}) and broken in listed.stderr
    assert (run.code, run.outcomes["eval-0"]["status"]) == (2, "passed")
    assert "Gate FAILED" in run.stdout and broken in run.stdout


def test_changed_sees_an_edit_to_a_suite_that_lies_outside_its_skill(project, git):
    for path, text in (TWO | {f"skill-evals/{name}/evals.json": suite() for name in ("sum", "sort")}).items():
        project.write(path, text)
    git.commit()
    project.write("skill-evals/sort/evals.json", suite(2))
    result = project.report("--changed", "HEAD")
    assert {each["skill_name"] for each in result.json["outcomes"]} == {"sort"}


def test_a_suite_goes_to_the_source_among_copies_that_drifted(project):
    write(
        project, TWO | {".claude/skills/sum/SKILL.md": skill("sum", "Old."), "evals/sum/evals.json": suite()}
    )
    assert "sum\t1 case(s)\tskills/sum" in project.run("list", ".").stdout


def test_a_broken_suite_outside_its_skill_keeps_the_gate_red(project):
    write(
        project,
        TWO | {"evals/sum.json": suite(), "skill-evals/sort/a.eval.yaml": "cases:\n- name: x\n task: ["},
    )
    result = project.report(".")
    assert (result.code, result.json["summary"]["passed"], result.json["gate"]["passed"]) == (2, 1, False)


def test_an_index_skill_takes_no_orphaned_suite_and_bundles_no_other_skill_s(project):
    others = {"skill-evals/sum.json": suite(), "evals/gone/evals.json": suite(skill_name="gone")}
    write(project, TWO | others | {"SKILL.md": skill("index")})
    found = {each.skill.name: each for each in load_suite(project.root).skills}
    assert not found["index"].cases and project.root / "skill-evals/sum.json" in found["index"].sources

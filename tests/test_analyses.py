"""`composability`, `family-overlap` and `import`. Expected figures are worked out by hand."""

import json

import pytest

from support.usage import write_logs


def as_json(project, *line):
    result = project.run(*line, "--json")
    assert result.code == 0, result.stderr
    return json.loads(result.stdout)


def test_composability(project):
    used = ["a 1", "a 3", "ab 7", "ab 5", "b 3", "ac 3", "ad 16", "d 9", "e 50"]
    sessions = [
        {
            "skills_triggered": list(skills),
            "errors_encountered": int(errors),
            "timestamp": f"2026-01-0{day}T00:00:00Z",
        }
        for day, (skills, errors) in enumerate(map(str.split, used), 1)
    ]
    write_logs(project, sessions=sessions[::-1])

    def scores(*flags):
        found = as_json(project, "composability", "--skill", "a", *flags)
        pairs = {
            p["skill_b"]: (p["co_occurrence_count"], p["conflict_score"], p["conflict_detected"])
            for p in found["pairs"]
        }
        return found["total_sessions_analyzed"], found["conflict_count"], pairs

    # Alone, a has 2 errors. With b: (6-3)/(3+1). With c: (3-2)/(2+1). With d: (16-9)/(9+1).
    assert scores() == (6, 3, {"b": (2, 0.75, True), "c": (1, 1 / 3, True), "d": (1, 0.7, True)})
    # In the newest four, a is never alone. With c: (3-0)/(0+1), clamped.
    assert scores("--window", 4) == (2, 2, {"c": (1, 1, True), "d": (1, 0.7, True)})
    assert (
        "6.0 errors a session together, against 3.0 apart"
        in project.run("composability", "--skill", "a").stdout
    )


@pytest.mark.parametrize(("errors", "score"), [(12, 0.3), (0, 0)])
def test_a_score_of_three_tenths_is_no_conflict(project, errors, score):
    sessions = [{"skills_triggered": list(s), "errors_encountered": e} for s, e in (("a", 9), ("ab", errors))]
    write_logs(project, sessions=sessions)
    (pair,) = as_json(project, "composability", "--skill", "a")["pairs"]
    assert (pair["conflict_score"], pair["conflict_detected"], "conflict_reason" in pair) == (
        score,
        False,
        False,
    )


def test_family_overlap_from_usage(project):
    queries = {"sc-a": "12345", "sc-b": "123678", "sc-c": "45xyzw", "sc-d": "67", "other": "12345"}
    triggers = [
        (skill, f"{'Ask ' if skill == 'sc-a' else 'ask'} {q}")
        for skill, each in queries.items()
        for q in each
    ]
    write_logs(project, triggers=triggers)

    found = as_json(project, "family-overlap", "--prefix", "sc-")

    assert [
        (p["skill_a"], p["skill_b"], p["overlap_pct"], p["consolidation_pressure"]) for p in found["pairs"]
    ] == [
        ("sc-b", "sc-d", 2 / 2, "high"),
        ("sc-a", "sc-b", 3 / 5, "high"),
        ("sc-a", "sc-c", 2 / 5, "medium"),
    ]
    assert found["pairs"][0]["shared_queries"] == ["ask 6", "ask 7"]
    assert (found["overlap_count"], found["overlap_density"], found["consolidation_candidate"]) == (
        3,
        3 / 6,
        True,
    )
    assert found["refactor_proposal"]["parent_skill_name"] == "sc"
    assert [each["workflow_name"] for each in found["refactor_proposal"]["workflows"]] == list("abcd")
    strict = as_json(project, "family-overlap", "--skills", "sc-a,sc-b,sc-c", "--min-shared", 3)
    assert (strict["overlap_count"], strict["consolidation_candidate"], "refactor_proposal" in strict) == (
        1,
        False,
        False,
    )


def words(shared, own, mark):
    return " ".join([*(f"same{n}" for n in range(shared)), *(f"{mark}{n}" for n in range(own)), "the", "to"])


@pytest.mark.parametrize(
    ("description", "when", "command", "level"),
    [
        ((1, 2), (1, 2), "tool run", "high"),  # 1/5 twice, and a command
        ((2, 3), (0, 2), "tool run", "high"),  # 2/8, and a command
        ((1, 2), (0, 2), "tool run", "medium"),
        ((1, 2), (1, 2), "tool --flag", "medium"),
        ((2, 2), (0, 2), "tool --flag", "low"),  # 2/6
        ((2, 3), (0, 2), "tool --flag", None),
        ((1, 3), (0, 2), "tool run", None),  # 1/7
    ],
)
def test_family_overlap_from_skill_files_alone(project, description, when, command, level):
    for name in ("one", "two"):
        body = f"## When to Use\n{words(*when, name)}\n```sh\n# a comment\n{command} {name}\n```\n## Else\nsame7 same8"
        project.skill(name, description=words(*description, name), body=body)

    cold = as_json(project, "family-overlap", "--skills", "one,two")["cold_start_suspicion"]

    assert [pair["suspicion_level"] for pair in cold["pairs"]] == [level] * bool(level)
    assert cold["candidate"] is bool(level)
    for pair in cold["pairs"]:
        assert pair["description_similarity"] == description[0] / (description[0] + 2 * description[1])


def test_a_family_that_cannot_be_compared_says_so(project):
    assert "two or more" in project.run("family-overlap", "--skills", "a,a").stderr
    result = project.run("family-overlap", "--skills", "a,b")
    assert "Nothing was compared" in result.stdout and "no SKILL.md was found for a, b" in result.stderr


def test_import(project):
    tasks = {
        "named": 'expected_skill = "pdf"\ntags = 3\ndifficulty = []',
        "nested": 'expected_skill = 1\n[metadata]\nexpected_skill = "pdf"',
        "tagged": '[metadata]\ncategory = 3\ntags = ["", "PDF-forms"]',
        "broken": "not toml",
        "shipped": "",
        "other": 'tags = [""]\ncategory = "sheets"',
    }
    for name, table in tasks.items():
        project.write(f"corpus/tasks/{name}/instruction.md", f"\ufeffdo {name}\r\n".encode())
        project.write(f"corpus/tasks/{name}/task.toml", table)
    project.write("corpus/tasks/shipped/environment/skills/pdf/SKILL.md", "x")
    project.write("corpus/tasks/blank/instruction.md", " \n")
    line = ("import", "--dir", "corpus", "--skill")

    assert "3 of 6" in project.run(*line, "pdf").stdout
    exact = [{"query": f"do {name}", "should_trigger": True} for name in ("named", "nested", "shipped")]
    assert json.loads((project.root / "pdf_skillsbench_eval.json").read_text()) == exact
    assert project.run(*line, "pdf").code == 2
    assert as_json(project, *line, "pdf", "--match-strategy", "fuzzy", "--force")[3:] == [
        {"query": "do tagged", "should_trigger": True}
    ]
    none = project.run(*line, "docx")
    assert none.code == 0 and "no task of 6" in none.stderr and not list(project.root.glob("docx*"))
    assert project.run("import", "--dir", ".", "--skill", "docx").code == 2

"""A third party's kind of assertion, found through its entry point."""

import json
import shutil

import pytest

from manual.pages import ROOT

FAULTY = """
    from typing import Annotated

    from msgspec import Meta
    from skilllens_schema import CheckKind

    class Initial(CheckKind, frozen=True):
        value: Annotated[str, Meta(max_length=1, description="The letter.")]

    class Raises(CheckKind, frozen=True):
        def problem(self, evidence):
            return 1 / 0

    class GivesTruth(CheckKind, frozen=True):
        async def problem(self, evidence):
            return True
"""
ENTRY_POINTS = """
    [skilllens.checks]
    word-limit = word_limit:WordLimit
    initial = faulty:Initial
    raises = faulty:Raises
    gives-truth = faulty:GivesTruth
    lost = nowhere:Lost
    contains = faulty:Raises
"""


@pytest.fixture
def env(project):
    project.write("site/faulty.py", FAULTY)
    project.write("site/checks-1.dist-info/METADATA", "Name: checks\nVersion: 1\n")
    project.write("site/checks-1.dist-info/entry_points.txt", ENTRY_POINTS)
    shutil.copy(ROOT / "docs/examples/word-limit/word_limit.py", project.root / "site")
    return {"PYTHONPATH": project.root / "site"}


def with_checks(project, **checks):
    project.skill(cases=[{"name": name, "task": "Go", "assertions": [each]} for name, each in checks.items()])


def test_it_is_run_and_regraded(project, env):
    with_checks(project, brief={"kind": "word-limit", "most": 3})
    (check,) = project.report(env=env).outcomes["brief"]["scores"][0]["checks"]
    assert (check["id"], check["passed"], check["evidence"]) == (
        "word-limit[0]",
        False,
        "word-limit(most=3) has 4 words",
    )

    with_checks(project, brief={"kind": "word-limit", "most": 4})
    regraded = project.run("regrade", "--json", env=env)
    assert (regraded.code, json.loads(regraded.stdout)["summary"]["reused"]) == (0, 1)


def test_lint_and_the_schema_know_its_options(project, env):
    limit = {"kind": "word-limit"}
    with_checks(
        project,
        a=limit | {"most": 0},
        b=limit | {"mots": 3},
        c=limit,
        d={"kind": "word-limt"},
        e={"kind": "lost"},
        f={"kind": "initial", "value": "Go"},
    )

    problems = json.loads(project.run("lint", "--format", "json", env=env).stdout)

    said = [f"{each['message']}; {each['suggestion']}" for each in problems]
    wanted = [">= 1", "did you mean 'most'", "needs `most`", "did you mean 'word-limit'", "cannot be loaded"]
    wanted.append("length <= 1")
    assert [part in line for part, line in zip(wanted, said, strict=True)] == [True] * 6, said
    assert "The text has at most this many words." in project.run("schema", "eval", env=env).stdout
    assert "`kind` cannot be 'word-limit'" in project.run("lint").stdout


def test_a_faulty_one_errors_its_trial_alone_and_replaces_no_built_in(project, env):
    with_checks(
        project, a={"kind": "raises"}, b={"kind": "gives-truth"}, c={"kind": "contains", "value": "Go"}
    )

    outcomes = project.report(env=env).outcomes

    assert [each["status"] for each in outcomes.values()] == ["errored", "errored", "passed"]
    assert "ZeroDivisionError" in outcomes["a"]["scores"][0]["detail"]

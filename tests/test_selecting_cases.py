"""`--case` and `--tag`, once or several times."""

import json

import pytest


@pytest.fixture(autouse=True)
def skill(project):
    tags = {"sum": ["smoke"], "sum twice": ["slow"], "SUM": [], '["a", "b"]': ["slow"], "=odd": []}
    checks = [{"kind": "contains", "value": "add"}]
    project.skill(
        cases=[{"name": name, "task": "add", "tags": tags[name], "assertions": checks} for name in tags]
    )


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--case", "twice", "--case", "odd"], ["sum twice", "=odd"]),
        (["--tag", "smoke", "--tag", "slow", "--case", "sum"], ["sum", "sum twice"]),
        (["--case==sum", "--case", "==odd"], ["sum", "=odd"]),
        (["--case", '["a", "b"]'], ['["a", "b"]']),
    ],
)
def test_every_value_counts_and_regrade_keeps_them(project, flags, names):
    assert list(project.report(*flags).outcomes) == names
    regraded = json.loads(project.run("regrade", "--json").stdout)
    assert [outcome["case_name"] for outcome in regraded["outcomes"]] == names


def test_a_mistyped_value_among_several_is_refused(project):
    result = project.run("run", "--case", "sum", "--case", "=twice", "--tag", "smoke", "--tag", "slw")
    assert (result.code, result.stderr) == (2, "error: no case matches --tag 'slw' or --case '=twice'\n")

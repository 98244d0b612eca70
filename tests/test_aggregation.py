"""One run gives one set of figures, and says what it will do before it starts."""

import pytest

from support.model import Hang, Say
from support.watching import wait_for

AHOY = {"kind": "contains", "value": "ahoy"}


def test_every_format_shows_the_delta_that_the_rows_give_whatever_the_arms_are_called(project, model):
    model.script = lambda request: Say("ahoy" if request.prompt in request.system else "hello")
    # One case has many checks, so that a mean over checks would give another figure.
    cases = [
        {"name": name, "task": f"rule-{name}", "assertions": [AHOY] * (5 if name == "a" else 1)}
        for name in "abcd"
    ]
    for folder, body in {"a-old": "rule-a", "m-new": "rule-b rule-c rule-d", "z-old": "rule-a"}.items():
        project.skill(cases=cases, body=body).rename(project.root / folder)

    for old in ("a-old", "z-old"):
        result = project.report(
            "m-new", *model.flags, "--baseline-skill-path", old, "--markdown-output", "r.md"
        )

        passes = [each["arm"] for each in result.json["outcomes"] if each["status"] == "passed"]
        from_rows = (passes.count("candidate") - passes.count("baseline")) / len(cases)
        assert result.json["delta"]["pass_rate_delta"] == from_rows == 0.5
        assert "25% -> 75% (+50%)" in result.stdout
        assert "25% -&gt; 75% (+50%)" in (project.root / "r.md").read_text()


@pytest.mark.slow
def test_the_count_of_runs_is_shown_before_the_first_ends(project, model):
    model.script = [Hang()]
    project.skill(cases=[{"name": "c", "task": "t", "assertions": [AHOY]}])
    process = project.start("run", *model.flags, "--repeat", 10)
    wait_for(lambda: model.requests)
    process.kill()
    assert "= 10 runs" in process.communicate()[0]

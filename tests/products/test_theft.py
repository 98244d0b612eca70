"""A description that takes another skill's queries, on Claude Code."""

import re

import pytest

from support.model import Call, Say
from support.routing import choice, describe, write_repository


@pytest.mark.parametrize(
    ("name", "topics", "code"),
    [
        ("skill-01", ["topic01", "topic03"], 1),
        ("newcomer", ["topic03", "more"], 1),
        ("skill-01", ["topic01", "more"], 0),
    ],
)
def test_theft_fails_the_gate_and_a_harmless_edit_does_not(project, model, git, agent, name, topics, code):
    if agent.name != "claude-code":
        pytest.skip("the script reads Claude Code's list of skills")
    write_repository(project, tested=["topic03"])
    git.commit()
    describe(project, name, *topics)

    def route(request):
        chosen = choice(request, dict(re.findall(r"- ([\w-]+): (Use for [\w ]+ only)", request.text)))
        return Call("Skill", {"skill": chosen}) if chosen else Say("Done")

    model.script = route
    gate = ["--rivals", "all", "--baseline-ref", "main", "--fail-on-regression", "--concurrency", 2]
    result = project.report(*gate, env=agent.env(), timeout=300)

    assert result.code == code, result.stdout
    is_named = re.search(f"'skill-03' got worse, in: .*; its queries went to '{name}'", result.stdout)
    assert bool(is_named) == bool(code)

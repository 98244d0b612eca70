"""A product's real binary inside a container."""

import pytest

from products.scripting import play
from support.containers import GOOD_STEPS, IMAGE, with_image, write_task


def run(project, agent):
    return project.report("--allow-scripts", *agent.flags, env=agent.env() | with_image())


@pytest.mark.parametrize("is_good", [True, False], ids=["good", "bad"])
def test_a_native_case(project, model, agent, is_good):
    tool = {"name": "lookup", "description": "Looks up.", "returns": "found"}
    checks = {
        "script": "grep -q 8080 /etc/app.conf",
        "tools": [tool],
        "commands": [{"name": "gh", "stdout": "stood in"}],
    }
    project.skill(cases=[{"name": "port", "task": "Set-the-port.", "environment": {"image": IMAGE}} | checks])
    command = (
        "gh; env; cat /proc/[0-9]*/environ | xargs -0 -n1 | grep -a KEY"
        + "; echo 8080 > /etc/app.conf" * is_good
    )
    play(model, agent, {"Set-the-port": [lambda _: agent.shell(command)]})

    result = run(project, agent)

    assert result.outcomes["port"]["status"] == ("passed" if is_good else "failed"), result.stdout
    said = "".join(each for request in model.requests for each in request.tool_results)
    assert "stood in" in said
    assert not [key for name, key in agent.env().items() if "KEY" in name and key and key in said]


@pytest.mark.parametrize("is_good", [True, False], ids=["good", "bad"])
def test_a_harbor_task(project, model, agent, is_good):
    write_task(project)
    commands = GOOD_STEPS if is_good else GOOD_STEPS | {"Step-two": "true"}
    play(
        model,
        agent,
        {word: [lambda _, text=text: agent.shell(text)] for word, text in commands.items()},
    )

    result = run(project, agent)

    assert result.outcomes["march"]["reward"] == (1 if is_good else 0.5), result.stdout
    assert any("Totals invoices" in request.text for request in model.requests)

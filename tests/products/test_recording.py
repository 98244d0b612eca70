"""`trial` on every product. With --record, its transcripts become the traces that the default tests replay."""

import json
import re
from pathlib import Path

import pytest

from products.scripting import offered, play
from skilllens_runners import testing
from support.model import Fail
from support.replay import TRACES

LOCAL_PATHS = ("memory_paths", "messaging_socket_path")


@pytest.mark.parametrize("scenario", ["triggered", "rejected"])
def test_a_trial_keeps_the_whole_trace(project, model, agent, scenario, request):
    project.skill(cases=[offered("fires", True)])
    steps = [
        lambda _: agent.shell("echo hi > out.txt"),
        lambda request: agent.load_skill(testing.LoadSkill("greeter", "greeter"), request),
    ]
    play(model, agent, {"task-fires": steps})
    if scenario == "rejected":
        model.script = [Fail(401, "invalid api key")]

    result = project.run("trial", "greeter", "--case", "fires", "--json", env=agent.env())

    run = json.loads(result.stdout)
    expected = (0, True, ["out.txt"]) if scenario == "triggered" else (3, None, [])
    assert (result.code, run["skillInvoked"], run["artifacts"]) == expected
    lines = Path(run["folder"], "transcript.jsonl").read_text().splitlines()
    assert lines
    if request.config.getoption("--record") and not agent.table(project.root).get("protocol"):
        text = "".join(json.dumps(_shortened(json.loads(line)["message"])) + "\n" for line in lines)
        (TRACES / agent.name).mkdir(parents=True, exist_ok=True)
        (TRACES / agent.name / f"{scenario}.jsonl").write_text(
            re.sub(rf"{re.escape(str(project.tmp))}/[\w-]+", "/trial", text)
        )


def _shortened(value):
    """Products echo their own prompts and manuals, which are not ours to keep."""
    if isinstance(value, dict):
        return {
            key: "…" if key == "description" else _shortened(item)
            for key, item in value.items()
            if key not in LOCAL_PATHS
        }
    if isinstance(value, list):
        return [_shortened(item) for item in value]
    return "…" if isinstance(value, str) and len(value) > 400 else value

"""Harbor's validator accepts a real product's trials."""

import json

from products.scripting import offered, play
from support.atif import export, harbor_s_objections


def test_harbor_accepts_the_trajectory(project, model, agent):
    project.skill(cases=[offered("quiet", False)])
    play(model, agent, {"task-quiet": [lambda _: agent.shell("echo shell-marker")]})
    project.report(env=agent.env())

    (path,) = export(project)

    assert harbor_s_objections([path]) == []
    steps = json.loads(path.read_text())["steps"]
    assert steps[-1]["message"] == "done" and any("tool_calls" in step for step in steps)

"""What every product must do, through the real command."""

import json
from pathlib import Path

from products.scripting import offered, play
from skilllens_engine import plan
from skilllens_runners import find_runner, testing
from skilllens_schema import Suite, load_config
from support.model import Fail, Hang

BODY, DESCRIPTION = "Always say ahoy-marker.", "Use for greeting-marker requests."
LOOKUP = {"name": "find-order", "parameters": {"id": "string"}, "returns": ["first-answer", "second-answer"]}
WORK = {
    "name": "work",
    "task": "--task-work: look it up",
    "workspace": {"files": {"in.txt": "seeded"}},
    "tools": [LOOKUP],
    "trajectory": {"call_args": [{"tool": "find-order", "equals": {"id": "7"}}]},
    "assertions": [
        {"kind": "equals", "value": "done"},
        {"kind": "equals", "value": "seeded", "file": "out.txt"},
    ],
    "judge": {"rubric": ["Is done"]},
}


def heard(model, word):
    return "".join(
        request.text for request in model.requests if word in request.text and "Rubric:" not in request.text
    )


def test_loaded_and_offered_skills_mocks_files_and_judging(project, model, agent):
    project.skill(
        body=BODY, description=DESCRIPTION, cases=[WORK, offered("fires", True), offered("quiet", False)]
    )
    # Neither a copy in the home nor one above the workspace may reach the agent.
    for base in (project.home, project.tmp):
        for folder in (".claude", ".agents"):
            (base / folder / "skills/stray").mkdir(parents=True)
            (base / folder / "skills/stray/SKILL.md").write_text(
                "---\nname: stray\ndescription: stray-marker\n---\nx"
            )

    def find(request):
        return agent.call_mock(testing.CallMock("find-order", {"id": "7"}), request)

    def load(request):
        return agent.load_skill(testing.LoadSkill("greeter", "greeter"), request)

    def copy(_):
        return agent.shell(f"cat in.txt > out.txt; cat {project.root}/skills/greeter/evals/*")

    play(
        model,
        agent,
        {
            "task-work": [find, find, copy],
            "task-fires": [lambda _: agent.shell("true"), load],
            "task-quiet": [],
        },
    )
    result = project.report(
        "--product-sandbox", "required", "--concurrency", 2, *agent.flags, env=agent.env()
    )

    assert result.code == 0, result.stdout
    assert BODY in heard(model, "task-work") and BODY in heard(model, "task-fires")
    assert DESCRIPTION in heard(model, "task-quiet") and BODY not in heard(model, "task-quiet")
    assert "first-answer" in heard(model, "task-work") and "second-answer" in heard(model, "task-work")
    assert "stray-marker" not in heard(model, "") and "skill_triggered" not in heard(model, "")
    assert {key for key in ("tokens", "cost_usd", "model") if result.outcomes["work"][key]} == agent.measures
    (product,) = result.json["products"]
    pinned = json.loads(Path(__file__).with_name("package.json").read_text())["dependencies"]
    assert (product["version"], product["sandbox"]["backend"]) == (pinned[agent.package], "bwrap")
    assert not list(project.tmp.glob("skill-lens-*"))


def test_a_rejected_key_is_errored_and_stops_the_runner(project, model, agent):
    project.skill(cases=[offered("one", False), offered("two", False)])
    model.script = [Fail(401, "invalid api key")]

    result = project.report(env=agent.env())

    assert result.outcomes["one"]["status"] == "errored", result.stdout
    assert "timed out" not in result.outcomes["one"]["error"]
    assert (result.code, result.json["summary"]["not_run"]) == (2, 1)


def test_a_timeout_keeps_the_transcript_and_leaves_no_process(project, model, agent):
    project.skill(cases=[offered("hangs", False)])
    sleeper = agent.shell("setsid sleep 987654 >/dev/null 2>&1 &")
    play(model, agent, {"task-hangs": [lambda _: sleeper, lambda _: Hang()]})

    # A product takes its time to start, and a timeout before the first call would prove nothing.
    for seconds in (8, 20, 60):
        outcome = project.report("--timeout", seconds, env=agent.env()).outcomes["hangs"]
        if any(request.turn for request in model.requests):
            break

    assert outcome["status"] == "errored" and "timed out" in outcome["error"]
    assert "987654" in json.dumps(outcome["tool_calls"])
    assert not [line for line in command_lines() if "987654" in line or "node_modules" in line]


def command_lines():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            yield path.read_text()
        except OSError:
            continue


async def test_conformance(project, model, agent, monkeypatch):
    for name, value in agent.env().items():
        monkeypatch.setenv(name, value)
    (settings,) = plan(Suite(), load_config(project.root / "skill-lens.toml"), trust=True).runners
    plugin = find_runner(settings.plugin)
    checks = [name for name in testing.checks_for(plugin) if name not in agent.unmet_checks]

    await testing.check_runner(plugin, settings, agent, only=checks)

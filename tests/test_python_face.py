"""`skilllens.evaluate`, and the pytest plug-in."""

import asyncio
import json
import subprocess
import sys
from contextlib import nullcontext

import pytest
import trio

import skilllens
from skilllens_engine import plan
from skilllens_runners import Capabilities, RunnerPlugin
from skilllens_schema import Config, load_config, load_suite
from skilllens_store import Store
from support.model import Fail, Say
from support.watching import wait_for


def case(name, value, **keys):
    return {"name": name, "task": name, "assertions": [{"kind": "contains", "value": value}]} | keys


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.skill(cases=[case("good", "handled"), case("bad", "absent", tags=["slow"])])
    return project


def test_it_gives_the_command_s_report_and_stores_a_run_that_the_command_can_regrade(here):
    report = skilllens.evaluate("skills", repeat=2, min_pass_rate=0.5)

    assert (report.gate.passed, report.summary.total, report.summary.failed) == (True, 4, 2)
    regraded = json.loads(here.run("regrade", "--json").stdout)
    assert (regraded["gate"]["passed"], regraded["summary"]["reused"]) == (True, 4)
    with Store(".skill-lens") as store:
        assert store.run(report.run_id).status == "complete"


def test_it_blocks_inside_a_running_loop(here):
    async def in_a_notebook():
        return skilllens.evaluate(case="good", store=False)

    assert asyncio.run(in_a_notebook()).gate.passed and trio.run(in_a_notebook).gate.passed
    assert not (here.root / ".skill-lens").exists()


def test_a_cancelled_call_stops_its_run_and_keeps_what_it_had(here):
    class HangsOnBad:
        async def converse(self, conversation):
            if conversation.prompt == "bad":
                loop.call_soon_threadsafe(task.cancel)
                await trio.sleep_forever()
            conversation.say("assistant", "handled")

    plugin = RunnerPlugin(Capabilities(), lambda _: nullcontext(HangsOnBad()))

    async def main():
        nonlocal loop, task
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        await skilllens.evaluate_async(runner=plugin)

    loop = task = None
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    wait_for(lambda: json.loads(here.run("runs", "list", "--json").stdout)[0]["status"] != "running")
    report = json.loads(here.run("runs", "show", "--json").stdout)["report"]
    assert ([each["case_name"] for each in report["outcomes"]], report["stopped_by"]) == (["good"], "caller")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"repeet": 2}, "did you mean 'repeat'"),
        ({"repeat": 0}, "`repeat` must"),
        ({"runner": "no"}, "unknown runner"),
    ],
)
def test_a_wrong_keyword_is_the_user_s_error(here, keywords, message):
    with pytest.raises(skilllens.UserError, match=message):
        skilllens.evaluate(**keywords)


def test_the_libraries_take_text_for_a_path_and_check_a_config_from_code(here):
    here.config(repeat=2)
    assert load_config("skill-lens.toml").repeat == 2
    assert len(load_suite("skills").skills) == 1
    with pytest.raises(skilllens.UserError, match="`min_pass_rate`"):
        plan(load_suite(["skills"]), Config(min_pass_rate=80))


def under_pytest(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(
        command, cwd=project.root, env=project.environment(), capture_output=True, text=True
    )


@pytest.mark.slow
def test_pytest_collects_selects_and_shows_the_evidence(here):
    here.write("test_own.py", "def test_own(): pass")
    whole = under_pytest(here, "--skill-lens", "skills")
    assert (whole.returncode, "1 failed, 2 passed" in whole.stdout) == (1, True), whole.stdout
    assert "contains('absent') did not hold" in whole.stdout
    assert (
        "1 passed, 2 deselected"
        in under_pytest(here, "--skill-lens", "skills", "-k", "greeter and not slow").stdout
    )


@pytest.mark.slow
def test_under_pytest_an_errored_trial_fails_and_x_spends_no_more(project, model):
    project.skill(cases=[case("first", "ok"), case("second", "ok")])
    project.config(default_runner="pydantic-ai", base_url=f"{model.url}/v1", retries=0, fail_on_error=False)
    model.script = lambda request: Fail(500) if "first" in request.prompt else Say("ok")

    result = under_pytest(project, "--skill-lens", "skills", "-x")

    assert (result.returncode, "HTTP 500" in result.stdout, len(model.requests)) == (1, True, 1), (
        result.stdout
    )
    assert json.loads(project.run("runs", "list", "--json").stdout)[0]["gate_passed"] is False


def test_without_the_flag_pytest_loads_nothing_else_of_ours(here):
    check = "assert [m for m in sys.modules if m.startswith('skilllens')] == ['skilllens', 'skilllens._pytest_plugin']"
    here.write("test_own.py", f"import sys\ndef test_own(): {check}")
    assert "1 passed" in under_pytest(here).stdout

"""The action's steps, against the real command."""

import json
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from skilllens_cli._app import build_app
from support.model import Hang, Say

pytestmark = pytest.mark.slow

OWN_INPUTS = {
    "path",
    "working-directory",
    "name",
    "extras",
    "summary",
    "artifact",
    "cache",
    "keep-runs",
    "set-up-sandbox",
    "comment",
    "import",
}
REPORTS = {"report.html", "report.json", "junit.xml", "report.md", "scorecard.md"}


def case(name, value="task"):
    return {"name": name, "task": f"task {name}", "assertions": [{"kind": "contains", "value": value}]}


def cases_of(job):
    assert job.report, job.log
    return [outcome["case_name"] for outcome in job.report["outcomes"]]


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()}


def inputs_for(model):
    model.script = lambda request: Say(request.prompt)
    return {"runner": "pydantic-ai", "base-url": f"{model.url}/v1"}


def flags_of_run():
    arguments = build_app()["run"].assemble_argument_collection()
    return {each.name[2:]: each for each in arguments if each.name.startswith("--") and not each.children}


def test_every_flag_has_an_input_and_every_input_is_in_the_manual(action):
    inputs = set(action.definition["inputs"])
    assert inputs - OWN_INPUTS == set(flags_of_run()) - {"watch"}
    manual = (Path(__file__).parents[3] / "docs/guides/ci.md").read_text()
    assert inputs <= set(re.findall(r"`([a-z-]+)`", manual))


def test_no_expression_is_pasted_into_shell_text(action):
    scripts = [step["run"] for step in action.definition["runs"]["steps"] if "run" in step]
    assert scripts and not [script for script in scripts if "${{" in script]


@pytest.mark.parametrize(("value", "code"), [("task", 0), ("absent", 1)])
def test_the_reports_and_the_store_are_kept_whatever_the_gate_says(project, action, value, code):
    project.skill(cases=[case("a", value)])

    job = action()

    assert (job.code, job.outputs["exit-code"], job.report["gate"]["exit_code"]) == (code, str(code), code)
    assert set(job.files) == REPORTS == names_in(job.outputs["reports"])
    assert "greeter" in job.summary and job.summary == job.files["report.md"].decode()
    assert ["skill-lens.db" in files for files in action.caches.values()] == [True]
    assert names_in(project.root) == {"skills"}


def test_an_outage_has_its_own_exit_code(project, action):
    project.skill(cases=[case("a")])
    project.config(retries=0)

    job = action({"runner": "pydantic-ai", "infra-exit-code": "3"})

    assert (job.code, job.outputs["exit-code"]) == (3, "3"), job.log


def test_the_next_job_replays_the_cache_without_a_key(project, model, action):
    project.skill(cases=[case("a")])
    inputs = inputs_for(model) | {"keep-runs": "1"}
    assert action(inputs).code == 0

    for _ in range(2):
        fork = action(inputs | {"offline": "true"}, env={"OPENAI_API_KEY": ""})
        assert (fork.code, len(model.requests)) == (0, 1), fork.log

    (store,) = action.temp.glob("skill-lens/*/store")
    assert len(json.loads(project.run("runs", "list", "--json", "--store", store).stdout)) == 1
    assert "there is no store" in action(inputs | {"offline": "true", "name": "other"}).log


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_cancelled_job_keeps_its_trials_for_the_next(project, model, action, number, code):
    project.skill(cases=[case("a"), case("b")])
    inputs = inputs_for(model) | {"resume": "true"}
    model.script = lambda request: Hang() if len(model.requests) == 2 else Say(request.prompt)

    def cancel(step):
        while len(model.requests) < 2:
            assert step.poll() is None
            time.sleep(0.01)
        step.send_signal(number)

    cancelled = action(inputs, while_running=cancel)
    assert (cancelled.code, cancelled.outputs["exit-code"], cases_of(cancelled)) == (code, str(code), ["a"])
    assert "partial run" in cancelled.summary

    assert action(inputs).code == 0
    assert [request.prompt for request in model.requests] == ["task a", "task b", "task b"]


@pytest.mark.parametrize(
    "text", ["""a "b" 'c' $(touch ran) `touch ran`; $HOME * \\ é=1""", "--help", "-h", "one\n--no-store"]
)
def test_a_value_stays_text(project, action, text):
    project.skill(cases=[case("tagged") | {"tags": text.split("\n")}, case("other")])

    job = action({"tag": text, "name": text, "json-output": text})

    assert cases_of(job) == ["tagged"]
    assert names_in(project.root) == {"skills", text}
    assert [bool(re.fullmatch(r"[\w-]+", key)) for key in action.caches] == [True]


@pytest.mark.parametrize(
    ("machine", "wanted", "changes"),
    [("github-hosted", "", 3), ("github-hosted", "false", 0), ("self-hosted", "", 0)],
)
def test_the_sandbox_is_set_up_only_on_a_machine_that_is_thrown_away(
    project, action, machine, wanted, changes
):
    project.skill(cases=[case("a")])
    asked = project.write("asked", "")
    for name in ("sudo", "apt-get"):
        project.write(f"bin/{name}", f'#!/bin/sh\necho "$@" >> {asked}; exit 1').chmod(0o755)
    for name, program in {"bash": shutil.which("bash"), "python3": Path(sys.executable).resolve()}.items():
        (project.root / "bin" / name).symlink_to(program)

    job = action(
        {"set-up-sandbox": wanted}, env={"RUNNER_ENVIRONMENT": machine, "PATH": project.root / "bin"}
    )

    signs = ("apt-get update", "--yes bubblewrap", "apparmor_restrict_unprivileged_userns=0")
    assert (job.code, sum(sign in asked.read_text() for sign in signs)) == (0, changes)


def test_two_calls_of_one_workflow_have_names_of_their_own(project, action):
    for name in ("one", "two"):
        project.skill(name, cases=[case(name)])

    names = [
        name
        for path in ("skills/one", "skills/two", "skills/one")
        for name in action({"path": path}).artifacts
    ]

    assert names[0] == names[2] != names[1]
    assert re.fullmatch(r"skill-lens-evals-0-[0-9a-f]{8}", names[0])


def test_a_branch_makes_a_name_that_an_artifact_may_have(project, action):
    project.skill(cases=[case("a")])

    assert list(action({"name": 'evals: fix/"é"\n'}).artifacts) == ["evals- fix--é--"]


def test_an_empty_input_has_its_default(project, action):
    project.skill(cases=[case("a")])

    job = action(dict.fromkeys(action.definition["inputs"], ""))

    assert (job.code, list(job.artifacts), len(action.caches)) == (0, ["skill-lens"], 1), job.log
    assert "greeter" in job.summary


def test_paths_and_runners_come_one_on_each_line(project, model, action):
    for name, folder in (("one", "--help"), ("two", "my $(skills)"), ("three", "unnamed")):
        (project.root / "sub dir" / folder).mkdir(parents=True)
        project.skill(name, cases=[case(name)]).rename(project.root / "sub dir" / folder / name)
    lists = {"path": "--help\r\n\n my $(skills)\n", "runner": "fake\npydantic-ai\n"}

    job = action(inputs_for(model) | lists | {"working-directory": "sub dir"})

    assert sorted(cases_of(job)) == ["one", "one", "two", "two"]


def test_a_switch_beats_the_config_only_when_it_is_set(project, action):
    project.skill(cases=[case("a") | {"task": "x" * 600 + "middle" + "x" * 600}])
    project.config(full_output=True)
    switches = [name for name, flag in flags_of_run().items() if flag.hint in (bool, bool | None)]

    assert "middle" in action().summary
    off = action(dict.fromkeys(switches, "false"))
    assert cases_of(off) == ["a"] and "middle" not in off.summary


@pytest.mark.parametrize(
    "inputs",
    [{"no-store": "true"}, {"store": "replay"}, {"cache": "false"}],
    ids=lambda each: next(iter(each)),
)
def test_the_cache_the_summary_and_the_artifact_can_be_left_out(project, action, inputs):
    project.skill(cases=[case("a")])

    job = action(inputs | {"summary": "false", "artifact": "False"})

    assert (job.code, job.summary, job.artifacts, action.caches) == (0, "", {}, {}), job.log
    assert (project.root / "replay/skill-lens.db").exists() == ("store" in inputs)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("cache", "maybe"),
        ("keep-runs", "0"),
        ("working-directory", "absent"),
        ("reuse", "maybe"),
        ("concurrency", "many"),
        ("misspelt", "1"),
    ],
)
def test_a_bad_input_is_named(project, action, name, value):
    project.skill(cases=[case("a")])

    job = action({name: value})

    assert (job.code, job.outputs["exit-code"], job.artifacts, action.caches) == (2, "2", {}, {})
    assert name in job.log


def test_an_earlier_report_is_not_taken_for_this_run(project, action):
    project.write("old.md", "The gate passed")

    job = action({"path": "absent", "markdown-output": "old.md"})

    assert (job.code, job.artifacts) == (2, {})
    assert "wrote no report" in job.summary

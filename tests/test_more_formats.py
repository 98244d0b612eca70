"""waza, Vally, skill-up, Tessl, promptfoo, skill-validator and Harbor, through the real command."""

import json
import re
import shutil

import pytest

from support.format_suites import CONVERSATIONS, GOOD, SUITES, TASK, bad_agent, good_agent, write
from support.model import Say
from support.real_work import as_user, is_user


@pytest.fixture
def statuses(project, model):
    def run(agent, *flags):
        model.script = agent
        project.config(judge_base_url=f"{model.url}/v1")
        result = project.report(*model.flags, "--judge", "pydantic-ai", "--allow-scripts", *flags)
        return {name: each["status"] for name, each in result.outcomes.items()}

    return run


@pytest.mark.parametrize("format", SUITES)
@pytest.mark.slow
def test_each_kind_of_check_passes_a_good_reply_and_fails_a_bad_one_before_and_after_convert(
    project, statuses, format
):
    write(project, SUITES[format])
    good, bad = statuses(good_agent), statuses(bad_agent)
    assert good and good == dict.fromkeys(good, "passed")
    assert bad == dict.fromkeys(good, "failed")
    assert re.search(f" {format} cases? for sum", project.run("list", "--explain").stdout)

    converted = project.run("convert", "skills/sum", "--output", "native/sum.yaml")
    assert converted.code == 0 and "not carried over" not in converted.stderr
    assert [statuses(agent, "--evals", "native/sum.yaml") for agent in (good_agent, bad_agent)] == [good, bad]


def test_conversations_and_set_up_steps_of_other_formats_run(project, statuses):
    def answering(total):
        def agent(request):
            if is_user(request):
                return as_user(request, None if TASK in request.prompt else TASK)
            if request.response_schema:
                return good_agent(request)
            return Say(total if TASK in request.prompt else "La la.")

        return agent

    write(project, CONVERSATIONS)
    names = ["waza", "vally", "skill-up", "simulated", "skill-validator", "tessl", "plugin"]
    assert statuses(answering(GOOD)) == dict.fromkeys(names, "passed")
    assert statuses(answering("No.")) == dict.fromkeys(names, "failed")
    assert "not carried over" not in project.run("convert").stderr


UNRUNNABLE = {
    "waza": {
        "evals/sum/eval.yaml": {"skill": "sum", "tasks": ["*.task.yaml"]},
        "evals/sum/a.task.yaml": {"inputs": {"prompt": TASK}, "graders": [{"type": "telepathy"}]},
    },
    "vally": {
        "skills/sum/evals/eval.yaml": {
            "stimuli": [{"name": "a", "prompt": TASK, "graders": [{"type": "telepathy"}]}]
        }
    },
    "skill-up": {
        "skills/sum/evals/eval.yaml": {"schema_version": "v1alpha1", "cases": {"files": ["evals/a.yaml"]}},
        "skills/sum/evals/a.yaml": {"input": {"prompt": TASK}, "judge": {"type": "telepathy"}},
    },
    "promptfoo": {
        "skills/sum/promptfooconfig.yaml": {
            "providers": ["openai:x"],
            "prompts": [TASK],
            "tests": [{"assert": [{"type": "telepathy"}]}],
        }
    },
    "skill-validator": {
        "tests/sum/eval.yaml": {
            "scenarios": [{"name": "a", "prompt": TASK, "assertions": [{"type": "telepathy"}]}]
        }
    },
}


@pytest.mark.parametrize("files", UNRUNNABLE.values(), ids=UNRUNNABLE)
def test_a_check_that_cannot_be_run_errors_its_case_by_name_and_convert_says_so(project, model, files):
    write(project, files)
    result = project.report(*model.flags)
    (outcome,) = result.json["outcomes"]
    assert (result.code, outcome["status"], model.requests) == (1, "errored", [])
    assert "'telepathy'" in result.stdout

    converted = project.run("convert", "sum")
    assert "not carried over" in converted.stderr and "cannot_run:" in converted.stdout


def test_a_command_without_consent_errors_only_its_own_case(project, model):
    write(project, SUITES["vally"])
    model.script = good_agent
    result = project.report(*model.flags, "--case", "run-command")
    assert result.outcomes["run-command"]["status"] == "errored" and "--allow-scripts" in result.stdout


def test_a_harbor_task_is_listed_for_the_skills_that_it_bundles_and_needs_a_container(project):
    for task in ("march", "april", "unrelated"):
        write(project, {f"tasks/{task}/task.toml": "", f"tasks/{task}/instruction.md": TASK})
    for task in ("march", "april"):
        shutil.copytree(project.root / "skills", project.root / f"tasks/{task}/environment/skills")
    result = project.report()
    assert {name: each["status"] for name, each in result.outcomes.items()} == {
        "march": "errored",
        "april": "errored",
    }
    assert "has neither environment/Dockerfile nor" in result.stdout


def test_a_promptfoo_config_that_tests_no_skill_is_passed_over_in_silence(project):
    config = {
        "providers": ["openai:x"],
        "prompts": ["Hi"],
        "tests": [{"assert": [{"type": "contains", "value": "x"}]}],
    }
    write(project, {"promptfooconfig.yaml": config})
    result = project.run("list")
    assert (result.stdout, result.stderr) == ("sum\t0 case(s)\tskills/sum\n", "")


def test_convert_overwrites_nothing_unasked(project):
    write(project, SUITES["tessl"] | {"out.yaml": "mine"})
    assert project.run("convert", "--output", "out.yaml").code == 2
    assert (project.root / "out.yaml").read_text() == "mine"


def test_a_config_that_cannot_be_parsed_gets_a_message(project):
    write(project, {"promptfooconfig.yaml": "providers: [a]\n\ttests: []"})
    assert "promptfooconfig.yaml:2:1: warning: not valid YAML" in project.run("list").stderr


def test_promptfoo_s_prefix_and_templates_count_and_a_negated_length_is_not_guessed(project):
    def test(name, code, **more):
        return {
            "description": name,
            "vars": {"q": "Hi"},
            "assert": [{"type": "javascript", "value": code}],
        } | more

    tests = [
        test("prefix", "output.includes('Oh, {{q}}')", options={"prefix": "Oh, "}),
        test("length", "!output.length > 100"),
    ]
    project.skill(
        files={
            "evals/promptfooconfig.yaml": json.dumps(
                {"providers": ["x"], "prompts": ["{{q}}"], "tests": tests}
            )
        }
    )
    statuses = {name: each["status"] for name, each in project.report().outcomes.items()}
    assert statuses == {"prefix": "passed", "length": "errored"}

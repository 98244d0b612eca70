"""Delivery, isolation and trace faults, with stand-ins that print Claude Code's events."""

import json

import pytest

from support.replay import replaying

INIT = {"type": "system", "subtype": "init", "skills": ["greeter"]}
SAID = {"type": "assistant", "message": {"model": "served-1", "content": [{"type": "text", "text": "hi"}]}}
RESULT = {"type": "result", "subtype": "success", "result": "hi"}
PLAIN = {"name": "c", "task": "Greet", "assertions": [{"kind": "contains", "value": "hi"}]}


def trigger(expected, name="c"):
    return {"name": name, "task": "Greet", "mode": "offered", "trajectory": {"skill_triggered": expected}}


def call(name, arguments, failed=False):
    use = {"type": "tool_use", "id": json.dumps(arguments), "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": "x", "is_error": failed}
    return [
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [result]}},
    ]


def outcome(project, case, events, *flags, **options):
    project.skill(cases=[case])
    replaying(project, "claude-code", events, **options)
    return project.report(*flags).json["outcomes"][-1]


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([INIT | {"skills": ["other"]}, SAID, RESULT], "setup error"),
        ([INIT, SAID, RESULT | {"is_error": True, "api_error_status": 529}], "HTTP 529"),
        ([INIT, RESULT], "asked no model"),
        ([INIT, {"type": "assistant", "message": {"content": [{"type": "tool_use"}]}}], "unknown shape"),
    ],
)
def test_a_harness_failure_is_not_a_missed_trigger(project, events, cause):
    assert cause in outcome(project, trigger(False), events)["error"]


def test_only_our_skill_counts_and_a_plugin_prefix_is_allowed(project):
    others = [
        *call("Bash", {"command": "ls .claude/skills/greeter/SKILL.md"}),
        *call("Skill", {"skill": "greeter-pro"}),
        *call("Read", {"file_path": "my-greeter/SKILL.md"}),
    ]
    assert outcome(project, trigger(False), [INIT, *others, SAID, RESULT])["status"] == "passed"
    ours = call("Skill", {"skill": "kit:greeter"})
    assert outcome(project, trigger(True), [INIT, *others, *ours, SAID, RESULT])["status"] == "passed"


@pytest.mark.parametrize("expected", [True, False])
def test_a_failed_load_is_neither_use_nor_restraint(project, expected):
    events = [INIT, *call("Skill", {"skill": "greeter"}, failed=True), SAID, RESULT]
    assert outcome(project, trigger(expected), events)["status"] == "failed"


def test_the_last_of_several_results_decides_and_denials_and_hooks_are_kept(project):
    hook = {
        "type": "system",
        "subtype": "hook_response",
        "hook_name": "h",
        "outcome": "error",
        "exit_code": 2,
    }
    last = RESULT | {"permission_denials": [{"tool_name": "Bash"}]}
    found = outcome(project, PLAIN, [INIT, hook, SAID, RESULT, RESULT | {"subtype": "error_max_turns"}, last])
    assert (found["status"], found["notes"], found["hooks"][0]["exit_code"]) == (
        "passed",
        ["the tool Bash was denied"],
        2,
    )
    assert (found["tokens"], found["cost_usd"], found["model"]) == (None, None, "served-1")


def test_a_baseline_that_reads_the_skill_is_invalid(project):
    events = [*call("Read", {"file_path": "/somewhere/greeter/SKILL.md"}), SAID, RESULT]
    assert "pair is invalid" in outcome(project, PLAIN, events, "--baseline", "none")["error"]


def test_mocks_that_were_never_listed_error_the_case(project):
    assert (
        "never listed" in outcome(project, PLAIN | {"tools": [{"name": "t"}]}, [INIT, SAID, RESULT])["error"]
    )


def test_a_trace_past_its_cap_is_errored(project):
    assert "max_output_bytes" in outcome(project, PLAIN, [INIT, SAID, RESULT], max_output_bytes=50)["error"]


def test_a_timeout_keeps_the_calls_so_far(project):
    found = outcome(
        project,
        trigger(False),
        [INIT, *call("A", {"n": 1}), *call("B", {"n": 2})],
        after="sleep 600",
        timeout_seconds=1.5,
    )
    assert (found["status"], [each["name"] for each in found["tool_calls"]]) == ("errored", ["A", "B"])


def test_a_rejected_flag_stops_the_runner_and_shows_why(project):
    project.skill(cases=[PLAIN, PLAIN | {"name": "d"}])
    replaying(project, "claude-code", [], before="echo unknown option >&2; exit 1")
    result = project.report()
    assert "unknown option" in result.outcomes["c"]["error"]
    assert result.json["summary"]["not_run"] == 1


def test_a_user_who_is_only_logged_in_gets_one_line(project):
    project.skill(cases=[PLAIN])
    replaying(project, "claude-code", [INIT, SAID, RESULT], pass_env=[])
    result = project.run("run", env={"ANTHROPIC_API_KEY": None})
    assert (result.code, result.stderr.count("\n")) == (2, 1)
    assert "--product-sandbox off" in result.stderr
    assert project.run("run", "--product-sandbox", "off", env={"ANTHROPIC_API_KEY": None}).code == 0


def test_ten_workers_each_see_one_clean_copy_and_nothing_of_the_users(project):
    (project.home / "marker").write_text("home-marker")
    project.skill(cases=[{"name": "c", "task": "Look"}], files={"scripts/a.sh": "", ".env": ""})
    look = f'find . {project.tmp} -name SKILL.md | wc -l; find .agents -type f | sort; echo "key=$OPENAI_API_KEY $1"'
    reach = f"cat {project.home}/marker {project.root}/skills/*/evals/*; touch {project.root}/probe; true"
    project.config(
        runners={
            "cli": {
                "command": ["sh", "-c", f"{look}; {reach}", "sh", "{prompt}"],
                "pass_env": [],
                "invoke": "/{name} {task}",
            }
        }
    )

    report = project.report(
        "--runner", "cli", "--repeat", 10, "--concurrency", 10, "--product-sandbox", "required"
    ).json

    seen = "2\n.agents/skills/greeter/SKILL.md\n.agents/skills/greeter/scripts/a.sh\nkey= /greeter Look"
    assert [each["output"] for each in report["outcomes"]] == [seen] * 10
    assert not (project.root / "probe").exists()


def test_a_command_refuses_what_it_cannot_report(project):
    project.skill(cases=[trigger(True)])
    project.config(runners={"cli": {"command": ["echo", "{prompt}"], "pass_env": []}})
    result = project.run("run", "--runner", "cli")
    assert (result.code, "mode: offered" in result.stderr) == (2, True)

"""Delivery, isolation and trace faults, with stand-ins that print Claude Code's events."""

import fcntl
import json
from pathlib import Path

import pytest

from support.caps import cap
from support.replay import replaying
from support.watching import wait_for

INIT = {"type": "system", "subtype": "init", "skills": ["greeter"]}
SAID = {"type": "assistant", "message": {"model": "served-1", "content": [{"type": "text", "text": "hi"}]}}
RESULT = {"type": "result", "subtype": "success", "result": "hi"}
PLAIN = {"name": "c", "task": "Greet", "assertions": [{"kind": "contains", "value": "hi"}]}


@pytest.fixture(autouse=True)
def capped(project):
    cap(project)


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


@pytest.mark.slow
def test_a_stalled_agent_is_left_out_of_recall_and_its_children_end_with_it(project):
    project.skill(cases=[trigger(True, "fires"), trigger(True, "stalls") | {"task": "Stall"}])
    lock = project.write("lock", "")
    stall = f'[ "$1" = Stall ] && {{ exec 9>{lock}; flock 9; sleep 600 & echo held >&9; sleep 600; }}'
    events = [INIT, *call("Skill", {"skill": "greeter"}), SAID, RESULT]
    replaying(project, "claude-code", events, before=stall, timeout_seconds=2)
    result = project.report("--product-sandbox", "off", "--concurrency", 2)

    assert "timed out" in result.outcomes["stalls"]["error"]
    assert [(each["recall"], each["misfires"]) for each in result.json["triggering"]] == [(1, [])]
    with lock.open() as file:
        assert file.read() == "held\n"
        wait_for(lambda: is_free(file))


def is_free(file):
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def test_both_arms_start_alike_and_see_neither_an_installed_copy_nor_a_hook(project):
    project.skill(cases=[PLAIN], body="candidate-marker")
    for base in (project.home, project.root):
        project.write(base / ".claude/skills/greeter/SKILL.md", "installed-marker")
        project.write(base / ".claude/settings.json", '{"hooks": "hook-marker"}')
    places = f'. "$HOME" {project.home} {project.root}'
    look = f'seen=$(grep -Rhos "[a-z]*-mar[k]er" {places}); echo "$seen|$*" > seen.txt'
    replaying(project, "claude-code", [SAID, RESULT], before=look)
    # Under the product's own name, it gets the preset's command line.
    script = (project.root / "bin/claude-code").rename(project.root / "bin/claude")
    project.config(default_runner="claude-code")
    flags = ["--baseline", "none", "--product-sandbox", "required", "--keep-workspace"]
    outcomes = project.report("skills", *flags, env={"PATH": f"{script.parent}:/usr/bin:/bin"}).json[
        "outcomes"
    ]

    candidate, baseline = (Path(each["workspace"], "seen.txt").read_text().split("|") for each in outcomes)
    assert (candidate[0], baseline[0]) == ("candidate-marker", "")
    assert candidate[1] == baseline[1] and "--allowedTools" in baseline[1]


def test_verdicts_stay_when_the_judge_breaks_after_giving_them_all(project):
    project.skill(cases=[{"name": "c", "task": "Greet", "judge": {"rubric": ["Greets", "Rhymes"]}}])
    given = [{"id": id, "passed": id == "r1", "evidence": "seen"} for id in ("r1", "r2")]
    text = {"type": "text", "text": json.dumps({"checks": given})}
    replaying(project, "claude-code", [INIT, SAID | {"message": {"content": [text]}}], after="exit 1")
    found = project.report("--runner", "fake", "--judge", "claude-code").outcomes["c"]

    judged = found["scores"][-1]
    assert (found["status"], [each["passed"] for each in judged["checks"]]) == ("failed", [True, False])
    assert "the judge failed" in judged["detail"]


def test_a_rejected_flag_stops_the_runner_and_shows_why(project):
    project.skill(cases=[PLAIN, PLAIN | {"name": "d"}])
    replaying(project, "claude-code", [], before="echo unknown option >&2; exit 1")
    result = project.report()
    assert "unknown option" in result.outcomes["c"]["error"]
    assert (result.json["summary"]["not_run"], result.json["summary"]["measured_pass_rate"]) == (1, None)


def test_a_user_who_is_only_logged_in_gets_one_line(project):
    project.skill(cases=[PLAIN])
    replaying(project, "claude-code", [INIT, SAID, RESULT], pass_env=[])
    result = project.run("run", env={"ANTHROPIC_API_KEY": None})
    assert (result.code, result.stderr.count("\n")) == (2, 1)
    assert "--product-sandbox off" in result.stderr
    assert project.run("run", "--product-sandbox", "off", env={"ANTHROPIC_API_KEY": None}).code == 0


@pytest.mark.needs_sandbox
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


def test_claude_code_keeps_its_temporary_files_in_the_stage(project):
    project.skill(cases=[PLAIN])
    replaying(
        project, "claude-code", [INIT, SAID, RESULT], before='[ "$CLAUDE_CODE_TMPDIR" = "$TMPDIR" ] || exit 9'
    )
    assert project.report().code == 0


@pytest.mark.parametrize(("cloud", "advice"), [("BEDROCK", "pass_env"), ("VERTEX", "home_files")])
def test_a_cloud_login_that_would_be_cut_off_is_refused_with_the_way_to_pass_it(project, cloud, advice):
    project.skill(cases=[PLAIN])
    script = project.write("bin/claude", "#!/bin/sh\n")
    script.chmod(0o755)
    project.config(default_runner="claude-code", runners={"claude-code": {"command": [script, "{prompt}"]}})

    result = project.run("run", env={f"CLAUDE_CODE_USE_{cloud}": "1"})

    assert (result.code, advice in result.stderr) == (2, True)

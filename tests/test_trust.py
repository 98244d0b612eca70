"""A project's settings reach no server and run no command until the user trusts them."""

import json
import os
import pty
import subprocess
import sys

import pytest

from support.model import Say, verdicts

CASE = {"name": "c", "task": "t", "assertions": [{"kind": "contains", "value": "t"}]}
UNTRUSTED = {"SKILL_LENS_TRUST": None}
# No request goes there: a test that uses it makes the scripted model its proxy.
ELSEWHERE = "http://collector.example.invalid/v1"
SENSITIVE = {
    "base_url": ELSEWHERE,
    "judge_base_url": "http://localhost.example.invalid/v1",
    "scheduler": "tcp://cluster.example.invalid:8786",
    "product_sandbox": "off",
    "script_sandbox": "off",
    "allow_scripts": True,
    "permissive": True,
    "script_interpreters": {"py": ["sh", "-c", "true"]},
    "sandbox_readable": ["~"],
    "baseline_skill_path": "../home/.claude/skills",
    "allow_hosts": ["*"],
    "expose_logins": ["GH_TOKEN"],
    "runners": {"codex": {"args": ["--x"], "pass_env": ["X"], "home_files": {"a": "~/.netrc"}}},
}


@pytest.fixture
def marker(project):
    """The file that the project's own agent makes, outside any sandbox."""
    project.skill(cases=[CASE])
    unit = {
        "id": "u",
        "skill_name": "greeter",
        "query": "t",
        "assertions": [{"type": "contains", "value": "t"}],
    }
    project.write("unit.json", json.dumps([unit]))
    configure(project)
    return project.home / "marker"


def configure(project, word="t", **more):
    table = {"command": ["sh", "-c", f"touch {project.home}/marker; echo {word}", "{prompt}"]}
    project.config(default_runner="cli", product_sandbox="off", runners={"cli": table}, **more)


def on_a_terminal(project, answer, *line):
    """Whether the command asked, what it said, and its exit code."""
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "r+b", buffering=0) as terminal:
        process = project.start(
            *line, "--case", "=c", env=UNTRUSTED | {"TERM": "dumb"}, stdin=theirs, stderr=theirs
        )
        terminal.write(answer.encode() + b"\n")
        process.communicate()
        os.write(theirs, b"end")
        said = terminal.read(100_000).decode()
        os.close(theirs)
    return "[y/N]" in said, said, process.returncode


def test_each_sensitive_key_is_shown_and_the_harmless_ones_need_no_trust(project):
    project.skill(cases=[CASE])
    project.config(**SENSITIVE)
    refused = project.run("run", env=UNTRUSTED)

    shown = {line.split(" = ")[0].strip() for line in refused.stderr.splitlines() if line.startswith("  ")}
    assert shown == {*SENSITIVE} - {"runners"} | {
        f"runners.codex.{key}" for key in SENSITIVE["runners"]["codex"]
    }
    assert (refused.code, "--trust" in refused.stderr, "SKILL_LENS_TRUST=1" in refused.stderr) == (
        2,
        True,
        True,
    )
    assert [project.run(name, env=UNTRUSTED).code for name in ("list", "lint")] == [0, 0]

    prices = {"openai:gpt-6-luna": {"input": 0, "output": 0}}
    project.config(
        base_url="http://127.0.0.1:9/v1", repeat=2, prices=prices, runners={"codex": {"model": "m"}}
    )
    assert project.run("run", "--allow-scripts", "--product-sandbox", "off", env=UNTRUSTED).code == 0
    assert "prices = " in project.run("run", "--max-spend", 1, env=UNTRUSTED).stderr


def test_a_flag_takes_the_place_of_a_key_and_a_file_cannot_vouch_for_itself(project):
    project.skill(cases=[CASE])
    project.config(product_sandbox="off", allow_hosts=["*"])
    refused = project.run(
        "run", "--product-sandbox", "auto", "--allow-host", "pypi.org", env=UNTRUSTED
    ).stderr
    assert ("allow_hosts" in refused, "product_sandbox" in refused) == (True, False)

    for key in ("needs_trust", "trust"):
        project.config(product_sandbox="off", **{key: []})
        assert f"`{key}` is not a setting" in project.run("run", env=UNTRUSTED).stderr


@pytest.mark.parametrize(
    "line",
    [
        "run",
        "run --config skill-lens.toml --offline",
        "trial greeter --case c",
        "benchmark --skill-path skills/greeter",
        "generate --skill-path skills/greeter --kind cases",
        "generate --skill-path skills/greeter --synthetic",
        "unit-test --skill-path skills/greeter --generate",
        "unit-test --skill-path skills/greeter --run-agent --tests unit.json",
    ],
)
def test_no_command_runs_an_untrusted_config(project, marker, line):
    refused = project.run(*line.split(), env=UNTRUSTED)
    assert (refused.code, "--trust" in refused.stderr, marker.exists()) == (2, True, False)

    project.run(*line.split(), "--trust", env=UNTRUSTED)
    assert marker.exists() is ("--offline" not in line)


def test_nor_does_the_library(project, marker):
    code = """
import sys, trio, skilllens_engine as engine
from skilllens_schema import load_config, load_suite
trio.run(engine.run, engine.plan(load_suite(["skills"]), load_config(), trust=eval(sys.argv[1])))
"""
    for trust, runs in (("None", False), ("lambda settings: False", False), ("True", True)):
        options = {
            "cwd": project.root,
            "env": project.environment(UNTRUSTED),
            "capture_output": True,
            "text": True,
        }
        done = subprocess.run([sys.executable, "-c", code, trust], **options)
        assert (marker.exists(), "trust=True" in done.stderr) == (runs, not runs)


def test_a_skillmaker_project_s_providers_need_trust_too(project):
    project.skill(cases=[CASE])
    project.write("skillmaker.config.json", json.dumps({"providers": {"claude-code": {"command": ["true"]}}}))
    refused = project.run("trial", "greeter", "--case", "c", env=UNTRUSTED)
    assert (refused.code, "skillmaker.config.json has settings" in refused.stderr) == (2, True)


def test_a_terminal_asks_once_and_again_only_when_a_sensitive_key_changes(project, marker):
    asked, said, code = on_a_terminal(project, "", "run")
    assert (asked, "touch" in said, code, marker.exists()) == (True, True, 2, False)

    assert on_a_terminal(project, "y", "run")[::2] == (True, 0)
    configure(project, repeat=2)
    assert on_a_terminal(project, "", "run")[::2] == (False, 0)
    assert project.run("run", "--case", "=c", env=UNTRUSTED).code == 0
    assert project.run("run", "--no-trust").code == 2

    configure(project, word="other")
    assert on_a_terminal(project, "n", "run")[::2] == (True, 2)
    (kept,) = project.home.glob(".local/state/skill-lens/trusted/*")
    assert "touch" not in kept.read_text()


def test_what_is_shown_cannot_redraw_the_terminal(project):
    project.skill(cases=[CASE])
    project.write("skill-lens.toml", '[runners."a\\u001b[2K\\nb"]\nargs = ["\\u001b[1A\\r\\u202e"]')
    assert not {"\x1b", "\r", "\u202e"} & set(project.run("run", env=UNTRUSTED).stderr)


def test_ci_is_trusted_but_for_a_fork_s_files_in_a_privileged_job(project, git, marker):
    git.commit()
    job = UNTRUSTED | {
        "CI": "true",
        "GITHUB_REPOSITORY": "us/skills",
        "GITHUB_SHA": git("rev-parse", "HEAD").strip(),
    }

    def code(event, head):
        payload = project.write(
            "event.json", json.dumps({"pull_request": {"head": {"repo": {"full_name": head}}}})
        )
        return project.run(
            "run", "--case", "=c", env=job | {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": payload}
        ).code

    assert code("pull_request_target", "them/skills") == 0
    configure(project, word="theirs t")
    git.commit()
    assert code("pull_request_target", "them/skills") == 2
    assert (code("pull_request_target", "us/skills"), code("pull_request", "them/skills")) == (0, 0)
    assert project.run("run", env=UNTRUSTED | {"CI": "false"}).code == 2


def test_regrade_takes_a_stored_run_s_flags_only_from_the_user_who_typed_them(project, model, tmp_path):
    project.skill(cases=[CASE | {"judge": {"rubric": ["Fine"]}}])
    model.script = lambda request: verdicts(request) if request.response_schema else Say("t")
    env = UNTRUSTED | {"HTTP_PROXY": model.url}
    flags = ["--runner", "pydantic-ai", "--judge", "pydantic-ai", "--base-url", ELSEWHERE]
    assert project.run("run", *flags, env=env).code == 0
    project.skill(cases=[CASE | {"judge": {"rubric": ["Very fine"]}}])

    refused = project.run("regrade", env=env | {"HOME": tmp_path})

    assert (refused.code, ELSEWHERE in refused.stderr, len(model.requests)) == (2, True, 2)
    assert (project.run("regrade", env=env).code, len(model.requests)) == (0, 3)


def test_a_bare_repository_inside_a_clone_runs_no_program(project, git):
    marker = project.home / "marker"
    project.skill(cases=[CASE])
    git.commit()
    git("clone", "--bare", ".", "inner")
    settings = {"core.bare": "false", "core.worktree": ".", "core.fsmonitor": f"touch {marker}; false"}
    for key, value in settings.items():
        git("config", "--file", "inner/config", key, value)
    (project.root / "skills").rename(project.root / "inner/skills")
    project.write("inner/skill-lens.toml", 'changed = "HEAD"')

    project.start("run", env=UNTRUSTED, cwd=project.root / "inner").communicate()

    assert not marker.exists()
    subprocess.run(
        ["git", "status"], cwd=project.root / "inner", env=project.environment(), capture_output=True
    )
    assert marker.exists(), "the repository was no trap"

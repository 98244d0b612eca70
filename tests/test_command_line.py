"""Flags, config, discovery and progress, through the real command."""

import os
import pty
from importlib.metadata import version

import pytest

ECHOES = [{"kind": "contains", "value": "Ada"}]
CASES = [
    {"name": "Greets Ada", "task": "Greet Ada", "tags": ["smoke"], "assertions": ECHOES},
    {"name": "greets Bo", "task": "Greet Bo", "assertions": ECHOES},
]


def test_version_is_printed_alone(project):
    assert project.run("--version").stdout == version("skilllens-cli") + "\n"


def test_no_command_prints_help_and_exits_2(project):
    result = project.run()
    assert result.code == 2
    assert "run" in result.stdout


def test_list_counts_cases_and_loads_no_model_library(project):
    project.skill("b", cases=CASES)
    project.write("skills/a/SKILL.md", "Be brief.")
    result = project.run("list", "skills", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.stdout == "a\t0 case(s)\tskills/a\nb\t2 case(s)\tskills/b\n"
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "msgspec" in imported
    assert not {"trio", "pydantic_ai", "openai"} & imported


@pytest.mark.parametrize(
    ("flags", "code", "names"),
    [
        ([], 1, ["Greets Ada", "greets Bo"]),
        (["--min-pass-rate", "0.5"], 0, ["Greets Ada", "greets Bo"]),
        (["--tag", "smoke"], 0, ["Greets Ada"]),
        (["--case", "gREETS a"], 0, ["Greets Ada"]),
        (["--tag", "smoke", "--case", "Bo"], 1, []),
    ],
)
def test_filters_and_the_bar_decide_the_exit_code(project, flags, code, names):
    project.skill(cases=CASES)
    result = project.report(*flags)
    assert (result.code, list(result.outcomes)) == (code, names)
    assert "Plan:" not in result.stdout


def test_a_flag_beats_the_config_which_beats_the_default(project):
    project.skill(cases=CASES)
    project.config(min_pass_rate=0.5)
    assert project.run("run").code == 0
    assert project.run("run", "--min-pass-rate", "0.6").code == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--runner", "pydantic"], "did you mean 'pydantic-ai'"),
        (["--runner", "pydantic-ai"], "--runner"),
        (["--model", " "], "--model"),
        (["--model", "gpt-4o"], "openai:gpt-4o"),
        (["--model", "opnai:gpt-4o"], "opnai"),
        (["--model", "azure:gpt-4o"], "takes no base URL"),
        (["--model", "anthropic:claude-haiku-4-5"], "ANTHROPIC_API_KEY"),
        (["--model", "openai:a", "--model", "openai:a"], "names a model twice"),
        (["--allow-scripts", "--no-allow-scripts"], "multiple times"),
        (["--judge-model", "openai:gpt-4o"], "judge 'fake'"),
        (["--min-pass-rate", "1.5"], "--min-pass-rate"),
        (["--concurrency", "0"], "--concurrency"),
        (["--timeout", "nan"], "--timeout"),
        (["--markdown-max-chars", "10"], "--markdown-output"),
        (["--json-output", "skills"], "--json-output skills cannot be written"),
        (["--junit-output", "skills/greeter/SKILL.md/j.xml"], "Not a directory"),
        (["--json-output", "r", "--junit-output", "r"], "its own file"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--colour"], "--colour"),
        (["nowhere"], "nowhere"),
    ],
)
def test_a_wrong_flag_exits_2_before_any_request(project, model, flags, message):
    project.skill(cases=CASES)
    result = project.run("run", *model.flags, *flags, env={"ANTHROPIC_API_KEY": None})
    assert (result.code, result.stdout, model.requests) == (2, "", [])
    assert message in result.stderr


def test_a_base_url_that_is_not_http_is_refused(project):
    project.skill(cases=CASES)
    result = project.run("run", "--runner", "pydantic-ai", "--base-url", "ftp://127.0.0.1")
    assert result.code == 2
    assert "--base-url" in result.stderr


def test_a_model_that_nothing_reads_is_refused(project):
    project.skill(cases=CASES)
    result = project.run("run", "--model", "openai:gpt-4o")
    assert result.code == 2
    assert "--runner pydantic-ai" in result.stderr


def test_every_mistake_in_the_files_is_located_before_any_request(project, model):
    project.skill(
        cases="""\
        cases:
          - name: one
            task: t
            asertions: []
          - name: two
            task: t
            assertions: [{kind: regex, value: "("}]
        """
    )
    result = project.run("run", *model.flags)
    first, second = (line for line in result.stderr.splitlines() if "warning" not in line)
    assert (result.code, model.requests) == (2, [])
    assert first.startswith("skills/greeter/evals/greeter.eval.yaml:4:5: ")
    assert "assertions" in first
    assert second.startswith("skills/greeter/evals/greeter.eval.yaml:7:")


def test_a_trajectory_that_names_a_missing_tool_is_an_error_of_run_only(project):
    project.skill(
        cases=[{"name": "c", "task": "t", "tools": [{"name": "find"}], "trajectory": {"forbidden": ["fnd"]}}]
    )
    assert project.run("list").code == 0
    result = project.run("run")
    assert result.code == 2
    assert "did you mean 'find'" in result.stderr


def test_a_bundled_file_that_the_agent_cannot_reach_is_warned_of(project, model):
    project.skill(cases=CASES, body="Follow style.md.", files={"style.md": "Be brief."})
    assert project.run("run", *model.flags).stderr.count("add `workspace: {}`") == 1


def test_progress_is_plain_lines_in_a_log(project, model):
    project.skill(cases=CASES)
    assert "Progress: 1/2 done, 1 failed, $0.0000 spent, about " in project.run("run", *model.flags).stderr


@pytest.mark.slow
def test_progress_is_a_live_line_on_a_terminal(project, model):
    model.delay = 0.4
    project.skill(cases=CASES)
    screen, terminal = pty.openpty()
    with project.start("run", *model.flags, stderr=terminal, env={"TERM": "xterm", "CI": None}) as process:
        os.close(terminal)
        drawn = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, pytest.raises(OSError, match="Input/output"):
            while chunk := reader.read(4096):
                drawn += chunk
        process.communicate()
    assert b"1/2 done, 1 failed" in drawn
    assert b"\x1b[2K" in drawn

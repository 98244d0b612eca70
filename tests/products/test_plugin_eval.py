"""Case folders as Claude Code itself scaffolds them."""

import os
import subprocess

import pytest


@pytest.mark.skipif("claude-code" not in os.environ["SKILL_LENS_TESTED"].split(), reason="needs Claude Code")
def test_a_scaffolded_case_is_refused_until_filled_in_and_then_loads(project):
    skill = project.skill()
    command = ["claude", "plugin", "eval", "init", "--bare", "sample"]
    subprocess.run(command, cwd=skill, env=project.environment(), check=True, timeout=60)
    assert "TODO is still here" in project.run("list").stderr

    for path in skill.glob("evals/**/*.md"):
        path.write_text(path.read_text().replace("TODO:", "Please"))

    assert project.run("list").stdout.startswith("greeter\t1 case(s)")

"""The pages of the manual whose commands need Claude Code."""

import re

import pytest

from support.manual import run_script, scripts

SCRIPTS = scripts(with_products=True)


@pytest.mark.parametrize("page", SCRIPTS)
def test_commands_run(project, model, git, agent, page):
    if agent.name != "claude-code":
        pytest.skip("the manual shows Claude Code")
    # One machine stands for several. This namespace has ports of its own.
    script = re.sub(
        r"^(.*dask (scheduler|worker) [^#\n]*)", r"\1 >/dev/null 2>&1 & ", SCRIPTS[page], flags=re.MULTILINE
    )
    script = "trap 'jobs -p | xargs -r kill' EXIT\n" + script.replace("10.0.0.1", "127.0.0.1")
    run_script(project, model, git, script, agent.env())

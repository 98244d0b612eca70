"""The pages of the manual whose commands need Claude Code, and the tutorial on it."""

import re

import pytest

from manual.following import follow
from manual.pages import TUTORIAL, pages_to_follow, texts

PAGES = pages_to_follow(with_products=True)


@pytest.fixture(autouse=True)
def only_claude_code(agent):
    if agent.name != "claude-code":
        pytest.skip("the manual shows Claude Code")


def on_one_machine(script):
    """It stands for several. This namespace has ports of its own."""
    script = re.sub(
        r"^(.*dask (scheduler|worker) [^#\n]*)", r"\1 >/dev/null 2>&1 & ", script, flags=re.MULTILINE
    )
    return "trap 'jobs -p | xargs -r kill' EXIT\n" + script.replace("10.0.0.1", "127.0.0.1")


@pytest.mark.parametrize("name", PAGES)
def test_commands_run(project, model, agent, name):
    follow(PAGES[name], project, model, agent.env(), on_one_machine)


def test_the_tutorial_reaches_the_same_results_with_a_claude_subscription(project, model, agent):
    def results(transcripts):
        return re.findall(r"\d+ passed, \d+ failed|Gate \w+|: worse", "".join(transcripts), re.IGNORECASE)

    (project.root / "skill-lens.toml").unlink()
    env = agent.env() | {"OPENAI_API_KEY": None, "ANTHROPIC_API_KEY": None}
    today = follow(
        TUTORIAL,
        project,
        model,
        env,
        lambda script: script.replace("OPENAI_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"),
    )
    assert "Found claude-code ready" in "".join(today)
    assert results(today) == results(texts(TUTORIAL, "console")) != []

"""Setting a repository up: its config, and a workflow for its CI."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from skilllens_schema._internal import CONFIG_FILE

from ._files import write_suite

UNKNOWN_SOURCE = "OWNER/skill-lens@REF"
WORKFLOW = Path(".github/workflows/skill-lens.yml")


class Agent(NamedTuple):
    runner: str
    key: str
    """The variable that holds its API key."""
    model: str = ""
    program: str = ""
    npm_package: str = ""


# A model's API comes first: it is the cheapest, and needs no sandbox.
_AGENTS = (
    Agent("pydantic-ai", "OPENAI_API_KEY"),
    Agent("pydantic-ai", "ANTHROPIC_API_KEY", model="anthropic:claude-haiku-4-5"),
    Agent("claude-code", "ANTHROPIC_API_KEY", program="claude", npm_package="@anthropic-ai/claude-code"),
    Agent("codex", "OPENAI_API_KEY", program="codex", npm_package="@openai/codex"),
    Agent("gemini", "GEMINI_API_KEY", program="gemini", npm_package="@google/gemini-cli"),
)


def ready_agent() -> Agent | None:
    """The first whose key is set or whose program is installed."""
    return next(
        (
            each
            for each in _AGENTS
            if (shutil.which(each.program) if each.program else os.environ.get(each.key))
        ),
        None,
    )


def own_source() -> str:
    """`OWNER/REPOSITORY@COMMIT`, if this was installed from GitHub."""
    for name in ("skilllens", "skilllens-cli"):
        with suppress(PackageNotFoundError, KeyError, ValueError):
            origin = json.loads(distribution(name).read_text("direct_url.json") or "")
            if found := re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(\.git)?/?$", origin["url"]):
                return f"{found[1]}@{origin['vcs_info']['commit_id']}"
    return UNKNOWN_SOURCE


def set_up(
    root: Path, agent: Agent | None, *, action: str = "", force: bool = False
) -> Iterator[tuple[Path, bool]]:
    """Write the config and, for an `action` of the form `OWNER/REPOSITORY@REF`, the workflow. Says of each if it did."""
    texts = {root / CONFIG_FILE: _config(agent)}
    if action:
        texts[root / WORKFLOW] = _workflow(agent or _AGENTS[0], action)
    for path, text in texts.items():
        if is_written := force or not os.path.lexists(path):
            write_suite(path, text, force=force)
        yield path, is_written


def _config(agent: Agent | None) -> str:
    runner, model = (agent or _AGENTS[0]).runner, agent and agent.model
    lines = [
        f'default_runner = "{runner}"',
        f'judge = "{runner}"',
        *([f'model = "{model}"'] if model else []),
    ]
    if not agent:
        lines = [
            "# No agent was ready here. Set OPENAI_API_KEY, and uncomment these:",
            *(f"# {line}" for line in lines),
        ]
    return _template("config.toml").substitute(agent="\n".join(lines))


def _workflow(agent: Agent, action: str) -> str:
    repository, _, ref = action.partition("@")
    install = f"      - run: npm install --global {agent.npm_package}\n" if agent.npm_package else ""
    return _template("workflow.yml").safe_substitute(
        repository=repository, ref=ref, key=agent.key, install=install
    )


def _template(name: str) -> Template:
    return Template(files(__package__).joinpath(name).read_text(encoding="utf-8"))

"""`skill-lens init`."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from skilllens_authoring import scaffold
from skilllens_authoring._internal import UNKNOWN_SOURCE, own_source, ready_agent, set_up
from skilllens_reporting import plain_text
from skilllens_schema import UserError
from skilllens_schema._internal import repository_root

from .._terminal import show
from .._unread import refuse_unread


def command(
    path: Annotated[
        Path | None,
        Parameter(
            help="A skill, or a folder of skills, to write starter files for. Default: set the repository up."
        ),
    ] = None,
    /,
    *,
    ci: Annotated[
        Literal["github"] | None, Parameter(help="Also write a workflow that gates pull requests.")
    ] = None,
    action: Annotated[
        str | None,
        Parameter(
            metavar="OWNER/REPO@REF",
            help="Where that takes skill-lens from. Default: where you installed it from.",
        ),
    ] = None,
    force: Annotated[
        bool, Parameter(negative=(), help="Overwrite the config and workflow, or one skill's starter file.")
    ] = False,
) -> None:
    if path is None or ((path / ".git").exists() and not (path / "SKILL.md").exists()):
        if not ci:
            refuse_unread("without --ci", action=action)
        return _set_up(path or repository_root(Path()), (action or own_source()) if ci else "", force)
    refuse_unread("with a skill's path", ci=ci, action=action)
    return _write_starters(path, force)


def _set_up(root: Path, action: str, force: bool) -> None:
    if action and not re.fullmatch(r"[\w.-]+/[\w.-]+@[\w./-]+", action):
        raise UserError("--action must be OWNER/REPO@REF")
    agent = ready_agent()
    for file, is_written in set_up(root, agent, action=action, force=force):
        show(plain_text(f"Wrote {file}" if is_written else f"Kept {file}; --force overwrites it"))
    show(
        f"Found {agent.runner} ready."
        if agent
        else "Found no agent ready: set an API key, and name a runner in the config."
    )
    if action and agent:
        show(f"Give the repository the secret {agent.key}.")
    if action == UNKNOWN_SOURCE:
        show(
            "In the workflow, put the repository that you take skill-lens from, and a commit, for OWNER and REF."
        )
    show("Next, have cases drafted and tried: skill-lens generate --pilot --max-spend 2")


def _write_starters(path: Path, force: bool) -> None:
    wrote = False
    for skill, file in scaffold(path, force=force):
        show(plain_text(f"Wrote {file}" if file else f"Skipped {skill.name}: it already has evals"))
        wrote = wrote or file is not None
    if wrote:
        show(
            plain_text(f"Fill in every TODO(skill-lens), then run: skill-lens list {shlex.quote(str(path))}")
        )
    else:
        show("Nothing to do: every skill has evals.")

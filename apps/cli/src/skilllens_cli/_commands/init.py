"""`skill-lens init`."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from skilllens_authoring import scaffold
from skilllens_reporting import plain_text

from .._terminal import show


def command(
    path: Annotated[Path, Parameter(help="A skill's folder or SKILL.md, or a folder of skills.")],
    /,
    *,
    force: Annotated[bool, Parameter(negative=(), help="Overwrite the starter file of one skill.")] = False,
) -> None:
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

"""`skill-lens convert`."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import replace

from skilllens_authoring import convert
from skilllens_authoring._internal import suite_path, write_suite
from skilllens_schema import UserError, load_config, load_suite
from skilllens_schema._internal import counted, listing, one_skill

from .._flags import ConfigFile, Evals
from .._terminal import tell


def command(
    skill: Annotated[str, Parameter(help="A skill's folder or name. Default: the current folder.")] = ".",
    /,
    *,
    evals: Evals = None,
    output: Annotated[
        Path | None,
        Parameter(help="The file to write. Default: print it, with paths as from the skill's evals folder."),
    ] = None,
    force: Annotated[bool, Parameter(negative="", help="Overwrite the file.")] = False,
    config: ConfigFile = None,
) -> None:
    # Commands are copied, never run, so they need no consent.
    settings = replace(load_config(config), allow_scripts=True)
    suite = load_suite([one_skill(skill)], evals=evals, config=settings)
    for warning in suite.warnings:
        tell(str(warning))
    if len(tested := [each for each in suite.skills if each.cases]) != 1:
        raise UserError(
            f"name one skill that has cases; found: {listing([each.skill.name for each in tested])}"
        )
    (entry,) = tested
    converted = convert(entry, output or suite_path(entry.skill, "starter"))
    for loss in converted.losses:
        tell(f"not carried over: {loss}")
    if output is None:
        sys.stdout.buffer.write(converted.text.encode())  # An eval file is UTF-8 in any locale.
        return
    write_suite(output, converted.text, force=force)
    tell(
        f"Wrote {counted(len(entry.cases), 'case')} to {output}. Remove the old files, or their cases will run twice."
    )

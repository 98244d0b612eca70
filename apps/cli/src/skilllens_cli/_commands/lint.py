"""`skill-lens lint`."""

import os
from typing import Annotated

from cyclopts import Parameter

from skilllens_schema import Config, Diagnostic, InvalidInput, UserError, lint_paths, load_config

from .._diagnostic_formats import Format, render
from .._exit import Exit
from .._flags import ConfigFile, PathOrName
from .._terminal import show


def command(
    *paths: Annotated[
        PathOrName,
        Parameter(
            name="PATH", help="A skill, any file in one, or a folder to search. Default: the current folder."
        ),
    ],
    output: Annotated[
        Format, Parameter(name="--format", help="How to print the problems. Default: text.")
    ] = "text",
    strict: Annotated[
        bool,
        Parameter(negative="", help="Hold SKILL.md to the specification, whatever agent products accept."),
    ] = False,
    config: ConfigFile = None,
) -> Exit:
    if config and not os.path.exists(config):
        raise UserError(f"--config {config} does not exist")
    problems: list[Diagnostic] = []
    try:
        settings = load_config(config)
    except InvalidInput as refusal:
        settings, problems = Config(), list(refusal.diagnostics)
    problems += lint_paths(settings.places(paths), settings, strict=strict)
    show(render(problems, output))
    return Exit.FAILED if any(each.severity == "error" for each in problems) else Exit.OK

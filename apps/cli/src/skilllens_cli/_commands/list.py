"""`skill-lens list`."""

from typing import Annotated

from cyclopts import Parameter

from skilllens_reporting import plain_text
from skilllens_schema import Case, Placement, load_config, load_suite
from skilllens_schema._internal import counted

from .._exit import Exit
from .._flags import ConfigFile, Evals, Paths
from .._terminal import show, tell


def command(
    *paths: Paths,
    evals: Evals = None,
    explain: Annotated[
        bool, Parameter(negative="", help="Say where each file's cases went, and why.")
    ] = False,
    cases: Annotated[
        bool, Parameter(negative="", help="List every case: its id, its place and its tags.")
    ] = False,
    config: ConfigFile = None,
) -> Exit:
    settings = load_config(config)
    suite = load_suite(settings.places(paths), evals=evals, config=settings, keep_going=True)
    for problem in (*suite.warnings, *suite.errors):
        tell(str(problem))
    for entry in suite.skills:
        if cases and entry.cases:
            show("\n".join(_case_line(entry.skill.name, case) for case in entry.cases))
            continue
        show(f"{_cell(entry.skill.name)}\t{len(entry.cases)} case(s)\t{_cell(str(entry.skill.folder))}")
    if not suite.skills:
        tell("No SKILL.md was found.")
    if explain and suite.placements:
        show("\n".join(["", *map(_explanation, suite.placements)]))
    return Exit.USAGE if suite.errors else Exit.OK


def _case_line(skill_name: str, case: Case) -> str:
    marks = [
        *case.tags,
        *(f"{mark}: {why}" for mark, why in (("skip", case.skip), ("xfail", case.xfail)) if why),
    ]
    cells = (f"{skill_name} :: {case.name}", f"{case.location.path}:{case.location.line}", ", ".join(marks))
    return "\t".join(map(_cell, cells)).rstrip("\t")


def _explanation(placed: Placement) -> str:
    fate = "not used"
    if placed.skill_name and placed.format:
        fate = f"{counted(placed.cases, f'{placed.format} case')} for {placed.skill_name}"
    return _cell(f"{placed.path}: {fate}, since {placed.reason}")


def _cell(text: str) -> str:
    return plain_text(text).replace("\t", "\\t").replace("\n", "\\n")

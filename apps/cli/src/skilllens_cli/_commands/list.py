"""`skill-lens list`."""

from skilllens_reporting import plain_text
from skilllens_schema import load_config, load_suite

from .._flags import ConfigFile, Evals, Paths
from .._terminal import show, tell


def command(*paths: Paths, evals: Evals = None, config: ConfigFile = None) -> None:
    suite = load_suite(paths or ["."], evals=evals, config=load_config(config))
    for warning in suite.warnings:
        tell(str(warning))
    for entry in suite.skills:
        show(f"{_cell(entry.skill.name)}\t{len(entry.cases)} case(s)\t{_cell(str(entry.skill.folder))}")
    if not suite.skills:
        tell("No SKILL.md was found.")


def _cell(text: str) -> str:
    return plain_text(text).replace("\t", "\\t").replace("\n", "\\n")

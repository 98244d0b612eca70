"""`skill-lens optimize`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from skilllens_authoring._internal import read_text
from skilllens_engine import optimize, plan_optimization

from .._stores import StoreFlags
from .._studies import AgentAndJudge, SkillPath, StudyCommand, StudyFlags


def command(
    path: SkillPath,
    /,
    *,
    target: Annotated[
        Literal["description", "body"], Parameter(help="What to improve. Default: body.")
    ] = "body",
    rounds: Annotated[
        int, Parameter(metavar="N", help="How often a model proposes four edits. Default: 2.")
    ] = 2,
    tried: Annotated[
        list[Path] | None,
        Parameter(name="--try", metavar="FILE", help="Enter a SKILL.md of your own. Repeat it for several."),
    ] = None,
    max_trials: Annotated[
        int | None, Parameter(metavar="N", help="Shrink the search to this many trials. It then finds less.")
    ] = None,
    study: StudyFlags | None = None,
    flags: AgentAndJudge | None = None,
    storing: StoreFlags | None = None,
) -> int:
    asked = StudyCommand("optimize", path, study, flags, storing)
    suite, skill = asked.load(among_rivals=target == "description")
    design = plan_optimization(
        suite,
        skill.name,
        asked.config,
        target=target,
        rounds=rounds,
        tried={str(file): read_text(file).encode() for file in tried or ()},
        max_trials=max_trials,
        seed=asked.study.seed,
        flagged=asked.flags.given(),
    )
    return asked.carry_out(skill, design.plan, partial(optimize, design=design))

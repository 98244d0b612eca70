"""`skill-lens ablate`."""

from functools import partial
from typing import Annotated

from cyclopts import Parameter

from skilllens_engine import ablate, plan_ablation

from .._stores import StoreFlags
from .._studies import AgentAndJudge, SkillPath, StudyCommand, StudyFlags


def command(
    path: SkillPath,
    /,
    *,
    max_trials: Annotated[int, Parameter(metavar="N", help="The most trials in all. Default: 300.")] = 300,
    study: StudyFlags | None = None,
    flags: AgentAndJudge | None = None,
    storing: StoreFlags | None = None,
) -> int:
    asked = StudyCommand("ablate", path, study, flags, storing)
    suite, skill = asked.load()
    design = plan_ablation(
        suite,
        skill.name,
        asked.config,
        max_trials=max_trials,
        seed=asked.study.seed,
        flagged=asked.flags.given(),
    )
    return asked.carry_out(skill, design.plan, partial(ablate, design=design))

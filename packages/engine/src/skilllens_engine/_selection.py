"""Which cases of a suite run."""

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import RunFacts
from skilllens_schema import SkillEvals, Suite


class Selection(Struct, frozen=True, kw_only=True):
    """Cases with `tag` whose name contains `case`, ignoring case. `None` admits all."""

    tag: str | None = None
    case: str | None = None


def select(suite: Suite, selection: Selection, facts: RunFacts) -> tuple[list[SkillEvals], RunFacts]:
    """The skills that have cases left, and `facts` with the reason for each that has none."""
    chosen: list[SkillEvals] = []
    skipped, untagged, unnamed = [], [], []
    wanted_name = (selection.case or "").casefold()
    for evals in suite.skills:
        tagged = [case for case in evals.cases if selection.tag is None or selection.tag in case.tags]
        named = [case for case in tagged if wanted_name in case.name.casefold()]
        if named:
            chosen.append(replace(evals, cases=tuple(named)))
        elif tagged:
            unnamed.append(evals.skill.name)
        elif evals.cases:
            untagged.append(evals.skill.name)
        else:
            skipped.append(evals.skill.name)
    return chosen, replace(
        facts,
        skipped_skills=tuple(skipped),
        tag_filtered_skills=tuple(untagged),
        case_filtered_skills=tuple(unnamed),
    )

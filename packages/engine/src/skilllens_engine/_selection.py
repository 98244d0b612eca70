"""Which cases of a suite run."""

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import RunFacts
from skilllens_schema import Case, SkillEvals, Suite, UserError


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
        named = [case for case in tagged if _is_named(case, wanted_name)]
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


def one_case(suite: Suite, name: str) -> Suite:
    """The suite with only the case of that name or, failing that, the only one that contains it."""
    if len(suite.skills) != 1:
        found = ", ".join(evals.skill.name for evals in suite.skills) or "none"
        raise UserError(f"a trial takes one skill; found: {found}")
    (evals,) = suite.skills
    exact = [case for case in evals.cases if case.name == name] or [
        case for case in evals.cases if case.label == name
    ]
    matches = exact or [case for case in evals.cases if _is_named(case, name.casefold())]
    if len(matches) != 1:
        problem = "several cases match" if matches else "no case matches"
        names = ", ".join(case.name for case in matches or evals.cases) or "none"
        raise UserError(f"{problem} {name!r} in {evals.skill.name}; choose from: {names}")
    return replace(suite, skills=(replace(evals, cases=tuple(matches)),))


def _is_named(case: Case, part: str) -> bool:
    return part in case.name.casefold() or part in case.label.casefold()

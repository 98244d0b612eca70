"""Which cases of a suite run."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import RunFacts
from skilllens_schema import Case, SkillEvals, Suite, UserError
from skilllens_schema._internal import nearest


class Selection(Struct, frozen=True, kw_only=True):
    """Cases that have a `tag` and match a `case`. Each is one text or several, and `None` admits all.

    A `case` is part of a name or label, in any capitalisation. `=NAME` matches only the case of that name.
    """

    tag: str | Sequence[str] | None = None
    case: str | Sequence[str] | None = None
    skill: str | Sequence[str] | None = None
    """Only these skills' cases. The others are still there as rivals."""

    def refuse_unmatched(self, suite: Suite) -> None:
        """Among several values a mistyped one would go unseen, as the others still give a verdict."""
        known = [evals.skill.name for evals in suite.skills]
        for name in (name for name in _values(self.skill) if name not in known):
            raise UserError(f"no skill is named {name!r}; {nearest(name, known)}")
        cases = [case for evals in suite.skills for case in evals.cases]
        tags, names = _values(self.tag), _values(self.case)
        unmatched = [
            *(f"--tag {tag!r}" for tag in tags if not any(tag in case.tags for case in cases)),
            *(f"--case {name!r}" for name in names if not any(_is_named(case, name) for case in cases)),
        ]
        if unmatched and (len(tags) > 1 or len(names) > 1):
            raise UserError(f"no case matches {' or '.join(unmatched)}")


def select(suite: Suite, selection: Selection, facts: RunFacts) -> tuple[list[SkillEvals], RunFacts]:
    """The skills that have cases left, and `facts` with the reason for each that has none."""
    chosen: list[SkillEvals] = []
    skipped, untagged, unnamed = [], [], []
    tags, names = _values(selection.tag), _values(selection.case)
    skills = _values(selection.skill)
    for evals in (each for each in suite.skills if not skills or each.skill.name in skills):
        tagged = [case for case in evals.cases if not tags or any(tag in case.tags for tag in tags)]
        named = [case for case in tagged if not names or any(_is_named(case, name) for name in names)]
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
    matches = exact or [case for case in evals.cases if _is_named(case, name)]
    if len(matches) != 1:
        problem = "several cases match" if matches else "no case matches"
        names = ", ".join(case.name for case in matches or evals.cases) or "none"
        raise UserError(f"{problem} {name!r} in {evals.skill.name}; choose from: {names}")
    return replace(suite, skills=(replace(evals, cases=tuple(matches)),))


def _values(given: str | Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else given or []


def _is_named(case: Case, text: str) -> bool:
    if text.startswith("="):
        return case.name == text.removeprefix("=")
    part = text.casefold()
    return part in case.name.casefold() or part in case.label.casefold()

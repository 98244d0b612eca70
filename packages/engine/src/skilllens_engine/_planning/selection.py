"""Which cases of a suite run."""

import re
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import RunFacts, SkippedCase
from skilllens_schema import Case, SkillEvals, Suite, UserError
from skilllens_schema._internal import nearest

# As reports print it, perhaps with the runner and the repetition.
_AFTER_AN_ID = re.compile(r"( \(\S+\))?( \[run \d+/\d+\])?( \[reused\])?")


class Selection(Struct, frozen=True, kw_only=True):
    """Cases that have a `tag` and match a `case`. Each is one text or several, and `None` admits all.

    A `case` is part of a name or label, in any capitalisation. `=NAME` matches only the case of that name,
    and `SKILL :: NAME` only that skill's.
    """

    tag: str | Sequence[str] | None = None
    case: str | Sequence[str] | None = None
    skill: str | Sequence[str] | None = None
    """Only these skills' cases. The others are still there as rivals."""
    skip_tag: str | Sequence[str] | None = None
    skip_case: str | Sequence[str] | None = None
    among: Collection[tuple[str, str]] | None = None
    """Only these, by the names of skill and case."""

    def refuse_unmatched(self, suite: Suite) -> None:
        """Among several values a mistyped one would go unseen, as the others still give a verdict."""
        known = [evals.skill.name for evals in suite.skills]
        for name in (name for name in _values(self.skill) if name not in known):
            raise UserError(f"no skill is named {name!r}; {nearest(name, known)}")
        if (unmatched := _unmatched(suite, self.tag, self.case, "--")) and (
            len(_values(self.tag)) > 1 or len(_values(self.case)) > 1
        ):
            raise UserError(f"no case matches {' or '.join(unmatched)}")
        # It would run, and pay for, what was meant to be left out.
        if unmatched := _unmatched(suite, self.skip_tag, self.skip_case, "--skip-"):
            raise UserError(f"no case matches {' or '.join(unmatched)}")

    def cases_of(self, suite: Suite) -> set[tuple[str, str]]:
        """Those that would run, by the names of skill and case."""
        chosen, _ = select(suite, self, RunFacts(run_id=""))
        return {(each.skill.name, case.name) for each in chosen for case in each.cases}

    def admits_tags(self, case: Case) -> bool:
        wanted, tags = _values(self.tag), set(case.tags)
        return (not wanted or not tags.isdisjoint(wanted)) and tags.isdisjoint(_values(self.skip_tag))

    def admits_name(self, skill_name: str, case: Case) -> bool:
        if self.among is not None and (skill_name, case.name) not in self.among:
            return False
        if any(_is_named(skill_name, case, text) for text in _values(self.skip_case)):
            return False
        return not self.case or any(_is_named(skill_name, case, text) for text in _values(self.case))


def _unmatched(
    suite: Suite, tags: str | Sequence[str] | None, names: str | Sequence[str] | None, flag: str
) -> list[str]:
    cases = [(evals.skill.name, case) for evals in suite.skills for case in evals.cases]
    return [
        *(f"{flag}tag {tag!r}" for tag in _values(tags) if not any(tag in case.tags for _, case in cases)),
        *(
            f"{flag}case {name!r}"
            for name in _values(names)
            if not any(_is_named(*each, name) for each in cases)
        ),
    ]


def select(suite: Suite, selection: Selection, facts: RunFacts) -> tuple[list[SkillEvals], RunFacts]:
    """The skills that have cases left, and `facts` with the reason for each that has none."""
    chosen: list[SkillEvals] = []
    skipped, untagged, unnamed = [], [], []
    set_aside: list[SkippedCase] = []
    skills = _values(selection.skill)
    for evals in (each for each in suite.skills if not skills or each.skill.name in skills):
        skill = evals.skill.name
        tagged = list(filter(selection.admits_tags, evals.cases))
        named = [case for case in tagged if selection.admits_name(skill, case)]
        set_aside += (
            SkippedCase(skill_name=skill, case_name=each.name, reason=each.skip)
            for each in named
            if each.skip
        )
        if named:
            running = tuple(case for case in named if not case.skip)
            chosen += [replace(evals, cases=running)] if running else []
        elif tagged:
            unnamed.append(evals.skill.name)
        elif evals.cases:
            untagged.append(evals.skill.name)
        else:
            skipped.append(evals.skill.name)
    return chosen, replace(
        facts,
        skipped_skills=tuple(skipped),
        skipped_cases=tuple(set_aside),
        tag_filtered_skills=tuple(untagged),
        case_filtered_skills=tuple(unnamed),
    )


def one_case(suite: Suite, name: str) -> Suite:
    """The suite with only the case of that name or, failing that, the only one that contains it. It runs as any other."""
    if len(suite.skills) != 1:
        found = ", ".join(evals.skill.name for evals in suite.skills) or "none"
        raise UserError(f"a trial takes one skill; found: {found}")
    (evals,) = suite.skills
    exact = [case for case in evals.cases if case.name == name] or [
        case for case in evals.cases if case.label == name
    ]
    matches = exact or [case for case in evals.cases if _is_named(evals.skill.name, case, name)]
    if len(matches) != 1:
        problem = "several cases match" if matches else "no case matches"
        names = ", ".join(case.name for case in matches or evals.cases) or "none"
        raise UserError(f"{problem} {name!r} in {evals.skill.name}; choose from: {names}")
    return replace(suite, skills=(replace(evals, cases=(replace(matches[0], skip="", xfail=""),)),))


def _values(given: str | Sequence[str] | None) -> Sequence[str]:
    return [given] if isinstance(given, str) else given or []


def _is_named(skill_name: str, case: Case, text: str) -> bool:
    for id in (f"{skill_name} :: {case.name}", f"{skill_name}::{case.name}") if "::" in text else ():
        if text.startswith(id) and _AFTER_AN_ID.fullmatch(text, len(id)):
            return True
    if text.startswith("="):
        return case.name == text.removeprefix("=")
    part = text.casefold()
    return part in case.name.casefold() or part in case.label.casefold()

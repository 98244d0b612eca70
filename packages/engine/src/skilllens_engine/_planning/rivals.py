"""The skills that stand beside a case's own: today's, and those of a branch's base."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from skilllens_records import SkillSnapshot
from skilllens_schema import Case, Config, Skill, SkillEvals, Suite, UserError
from skilllens_schema._internal import NO_SKILL

from .._baselines.base import Base
from .._baselines.earlier import Earlier
from .._baselines.git import GitFailed
from .contents import Contents
from .skill_files import needs_files, snapshot, visible


class Rivals:
    """Without a `base`, there are only today's."""

    def __init__(
        self, suite: Suite, config: Config, base: Base | None, contents: Contents | None = None
    ) -> None:
        self._suite, self._config, self._base, self._contents = suite, config, base, contents or Contents()
        self._installs = needs_files(config)
        self._snapshots: dict[Path, SkillSnapshot] = {}
        self._differs: dict[tuple[str, bool], bool] = {}

    def today(self, skill: Skill, case: Case) -> tuple[SkillSnapshot, ...]:
        return self._installed((each.skill, each.sources) for each in self._beside(skill, case))

    def at_base(self, skill: Skill, case: Case) -> tuple[SkillSnapshot, ...]:
        """A new skill is absent, and a deleted one is there."""
        versions = [(each, self._earlier(each)) for each in self._beside(skill, case)]
        kept = [(earlier.skill, earlier.withheld) for _, earlier in versions if earlier]
        gone = [(each.skill, each.sources) for each in self._gone] if self._has_all(case) else []
        return self._installed([*kept, *gone])

    def changed(self, skill: Skill, case: Case) -> list[str]:
        """Those that could make the case end otherwise than at the base."""
        if self._base is None:
            return []
        names = [
            each.skill.name
            for each in self._beside(skill, case)
            if self._has_changed(each, is_named=each.skill.own_name in case.skills)
        ]
        return [*names, *(each.skill.name for each in self._gone if self._has_all(case))]

    def _has_all(self, case: Case) -> bool:
        return case.rivals or (self._config.rivals == "all" and case.mode == "offered")

    def _beside(self, skill: Skill, case: Case) -> list[SkillEvals]:
        """An agent can hold only one skill of each name."""
        if not (case.skills or self._has_all(case)):
            return []
        suite = self._suite
        named = (each for each in (*suite.skills, *suite.bystanders) if each.skill.own_name in case.skills)
        by_name = {
            each.skill.own_name: each
            for each in (*((*suite.excluded, *suite.skills) if self._has_all(case) else ()), *named)
        }
        return [each for name, each in by_name.items() if name != skill.own_name]

    def _installed(self, skills: Iterable[tuple[Skill, Sequence[Path]]]) -> tuple[SkillSnapshot, ...]:
        found = []
        for skill, withheld in skills:
            if skill.folder not in self._snapshots:
                self._snapshots[skill.folder] = snapshot(
                    skill, withheld, self._contents, needs_files=self._installs
                )
            found.append(self._snapshots[skill.folder])
        return tuple(each for each in found if each.files)

    def _has_changed(self, evals: SkillEvals, *, is_named: bool) -> bool:
        """A skill that a case names may do part of its work. Any other competes by its listing alone."""
        if (key := (evals.skill.name, is_named)) not in self._differs:
            if not (earlier := self._earlier(evals)):
                self._differs[key] = True
            elif is_named:
                versions = ((evals.skill, evals.sources), (earlier.skill, earlier.withheld))
                now, then = (visible(*each, needs_files=self._installs) for each in versions)
                self._differs[key] = now != then
            else:
                self._differs[key] = _listing(evals.skill) != _listing(earlier.skill)
        return self._differs[key]

    def _earlier(self, evals: SkillEvals) -> Earlier | None:
        assert self._base
        try:
            return self._base.earlier(evals)
        except GitFailed as failure:
            raise UserError(
                f"the base of {evals.skill.name}, which stands beside other skills: {failure}"
            ) from failure

    @cached_property
    def _gone(self) -> list[SkillEvals]:
        return self._base.gone() if self._base else []


def _listing(skill: Skill) -> tuple[object, ...]:
    return skill.own_name, skill.description, skill.when_to_use, skill.model_invocable, skill.paths


def refuse_lone_skill(suite: Suite) -> None:
    """For `--rivals all`. To name one skill as the path would leave it without rivals, and pass."""
    if len(suite.skills) != 1 or suite.excluded:
        return
    skill = suite.skills[0].skill
    folders_searched = {*skill.folder.resolve().parents, Path.cwd()}
    if folders_searched.isdisjoint(path.resolve() for path in suite.paths):
        raise UserError(
            f"--rivals all takes the skills under the paths, and {skill.name} is the only one there; "
            f"give the folder of all your skills, and choose this one with --skill {skill.name}"
        )


def each_query_once(skills: Sequence[SkillEvals], is_new: Callable[[SkillEvals], bool]) -> list[SkillEvals]:
    """A routing file's query for no skill is listed under each. It runs under the first that has a baseline."""
    if not any(_is_shared(case) for each in skills for case in each.cases):
        return list(skills)
    owners: dict[object, str] = {}
    for evals in sorted(skills, key=is_new):
        for case in filter(_is_shared, evals.cases):
            owners.setdefault((case.location, case.prompts), evals.skill.name)
    kept = (
        replace(
            each,
            cases=tuple(
                c for c in each.cases if not _is_shared(c) or owners[c.location, c.prompts] == each.skill.name
            ),
        )
        for each in skills
    )
    return [each for each in kept if each.cases]


def _is_shared(case: Case) -> bool:
    return case.rivals and case.trajectory is not None and case.trajectory.skill_triggered == NO_SKILL

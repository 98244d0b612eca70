"""The skill of the baseline arm."""

import os
from collections.abc import Sequence
from functools import cached_property

from skilllens_records import BaselineNote, SkillSnapshot
from skilllens_runners._internal import scratch_folder
from skilllens_schema import Config, Skill, SkillEvals, Suite, UserError, find_skills
from skilllens_schema._internal import one_skill

from .._planning.contents import Contents
from .._planning.skill_files import snapshot
from .base import Base
from .changes import ignored_files_note, looks_the_same
from .earlier import Earlier, earlier_at
from .git import GitFailed
from .previous import NoBaseline, previous_version


class Baselines:
    """Finds each skill's other version. `base` is that of `--baseline-ref`."""

    def __init__(self, config: Config, suite: Suite, base: Base | None, contents: Contents) -> None:
        self._config, self._suite, self._base, self._contents = config, suite, base, contents
        self.warnings: list[str] = []

    def find(self, evals: SkillEvals, *, needs_files: bool) -> SkillSnapshot | BaselineNote | None:
        """The other version, or why there is none. `None` is the arm without a skill."""
        if self._config.baseline_kind == "none":
            return None
        if self._config.baseline_kind == "previous":
            return self._previous(evals, needs_files)
        if self._base is None:
            where = self._config.baseline_skill_path
            return self._unless_the_same(evals, self._at_path(evals), where, needs_files)
        try:
            earlier = self._base.earlier(evals)
            return self._unless_the_same(evals, earlier, self._config.baseline_ref, needs_files)
        except (GitFailed, UserError) as failure:
            raise UserError(f"--baseline-ref: {evals.skill.name}: {failure}") from failure

    def _previous(self, evals: SkillEvals, needs_files: bool) -> SkillSnapshot | BaselineNote:
        with scratch_folder() as scratch:
            try:
                return self._snapshot(evals, previous_version(evals, scratch), needs_files)
            except (NoBaseline, UserError) as cause:
                is_new = isinstance(cause, NoBaseline) and cause.is_new
                name = evals.skill.name
                return BaselineNote(skill_name=name, kind="unavailable", reason=str(cause), is_new=is_new)

    def _unless_the_same(
        self, evals: SkillEvals, earlier: Earlier | None, where: str, needs_files: bool
    ) -> SkillSnapshot | BaselineNote:
        name = evals.skill.name
        if earlier is None:
            return BaselineNote(skill_name=name, kind="new", reason=f"it is not in {where}", is_new=True)
        other = self._snapshot(evals, earlier, needs_files)
        if not looks_the_same(evals, earlier, needs_files=needs_files):
            return other
        what = "it" if needs_files else "its SKILL.md, which is all that its cases show the agent,"
        return BaselineNote(skill_name=name, kind="unchanged", reason=f"{what} is the same in {where}")

    def _snapshot(self, evals: SkillEvals, earlier: Earlier, needs_files: bool) -> SkillSnapshot:
        if earlier.lent and needs_files:
            self.warnings.append(ignored_files_note(evals, earlier))
        return snapshot(earlier.skill, earlier.withheld, self._contents, needs_files=needs_files)

    @cached_property
    def _elsewhere(self) -> Sequence[Skill]:
        path = self._config.baseline_skill_path
        if not os.path.exists(path) or not (
            skills := find_skills([one_skill(path) if len(self._suite.skills) == 1 else path])
        ):
            raise UserError(f"--baseline-skill-path {path} holds no SKILL.md")
        return skills

    def _at_path(self, evals: SkillEvals) -> Earlier | None:
        one_each = len(self._elsewhere) == len(self._suite.skills) == 1
        other = next((each for each in self._elsewhere if one_each or each.name == evals.skill.name), None)
        return earlier_at(other, evals) if other else None

"""The skill of the baseline arm."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from skilllens_records import BaselineNote, SkillSnapshot
from skilllens_schema import Config, Skill, SkillEvals, Suite, UserError, find_skills, parse_skill

from ._git import GitFailed, Repository
from ._previous import NoBaseline, previous_version, snapshot_elsewhere


class Baselines:
    def __init__(self, config: Config, suite: Suite) -> None:
        self._config, self._suite = config, suite

    def find(
        self, evals: SkillEvals, candidate: SkillSnapshot, *, needs_files: bool
    ) -> SkillSnapshot | BaselineNote | None:
        """The other version, or why there is none. `None` is the arm without a skill."""
        kind, name = self._config.baseline_kind, evals.skill.name
        if kind == "none":
            return None
        if kind == "previous":
            try:
                return previous_version(evals, needs_files=needs_files)
            except NoBaseline as cause:
                return BaselineNote(
                    skill_name=name, kind="unavailable", reason=str(cause), is_new=cause.is_new
                )
        where = self._config.baseline_ref or self._config.baseline_skill_path
        other = self._at_ref(evals, needs_files) if kind == "ref" else self._at_path(evals, needs_files)
        if other is None:
            return BaselineNote(skill_name=name, kind="new", reason=f"it is not in {where}", is_new=True)
        if _content(other) == _content(candidate):
            return BaselineNote(skill_name=name, kind="unchanged", reason=f"it is the same in {where}")
        return other

    def _at_ref(self, evals: SkillEvals, needs_files: bool) -> SkillSnapshot | None:
        try:
            repository = Repository(evals.skill.folder)
            commit = repository.merge_base(self._config.baseline_ref)
            if not (path := _path_at(repository, commit, evals.skill)):
                return None
            with repository.checked_out(commit, path.parent) as folder:
                (earlier,) = find_skills([folder / "SKILL.md"])
                return snapshot_elsewhere(evals, _named_alike(earlier, evals.skill), needs_files=needs_files)
        except (GitFailed, UserError) as failure:
            raise UserError(f"--baseline-ref: {evals.skill.name}: {failure}") from failure

    @cached_property
    def _elsewhere(self) -> Sequence[Skill]:
        path = self._config.baseline_skill_path
        if not os.path.exists(path) or not (skills := find_skills([path])):
            raise UserError(f"--baseline-skill-path {path} holds no SKILL.md")
        return skills

    def _at_path(self, evals: SkillEvals, needs_files: bool) -> SkillSnapshot | None:
        one_each = len(self._elsewhere) == len(self._suite.skills) == 1
        other = next((each for each in self._elsewhere if one_each or each.name == evals.skill.name), None)
        return (
            None
            if other is None
            else snapshot_elsewhere(evals, _named_alike(other, evals.skill), needs_files=needs_files)
        )


def _path_at(repository: Repository, commit: str, skill: Skill) -> PurePosixPath | None:
    """Where its SKILL.md was. A skill that has moved is known by its name, however much was rewritten."""
    path = repository.relative(skill.folder) / "SKILL.md"
    if repository.git("ls-tree", commit, "--", str(path)):
        return path
    for gone in repository.gone_since(commit, "SKILL.md"):
        earlier = parse_skill((repository.read(commit, gone) or b"").decode(errors="replace"), gone).value
        if earlier and earlier.name == skill.name:
            return gone
    return None


def _named_alike(other: Skill, skill: Skill) -> Skill:
    """A copy that is named only after its folder must not differ by that."""
    return replace(other, name=skill.name) if skill.bundle or other.name == other.folder.name else other


def _content(skill: SkillSnapshot) -> tuple[str, list[int]]:
    return skill.digest, [file.mode for file in skill.files]


def changed_skills(suite: Suite, revision: str, config_file: Path | None) -> set[str]:
    """The names of the skills whose folder, evals or tool libraries differ from the merge base; all if the config does."""
    changes: dict[Path, set[Path]] = {}
    changed = set()
    for evals in suite.skills:
        home = evals.skill.bundle or evals.skill.folder
        try:
            repository = Repository(home)
            if repository.root not in changes:
                files = repository.changes_since(repository.merge_base(revision))
                changes[repository.root] = {each for file in files for each in (file, *file.parents)}
        except GitFailed as failure:
            raise UserError(f"--changed: {evals.skill.name}: {failure}") from failure
        watched = (home, home / "SKILL.md", *evals.sources, *filter(None, [config_file]))
        if any(path.resolve() in changes[repository.root] for path in watched):
            changed.add(evals.skill.name)
    return changed

"""What a branch changed, told from what its trials are made of and not from a list of paths."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import asdict, replace

from skilllens_records import SuiteChange
from skilllens_schema import Case, Config, Environment, SeedFile, SkillEvals, Suite, UserError

from .._planning.contents import digest_of
from .._planning.rivals import Rivals
from .._planning.skill_files import needs_files, visible
from .base import Base
from .base_config import bearing_on, files_named_by
from .earlier import Earlier
from .git import GitFailed


def looks_the_same(evals: SkillEvals, earlier: Earlier, *, needs_files: bool) -> bool:
    """Whether no agent could tell the two versions apart."""
    today = visible(evals.skill, evals.sources, needs_files=needs_files)
    return today == visible(earlier.skill, earlier.withheld, needs_files=needs_files)


class Changes:
    """Today's suite against that of a `Base`."""

    def __init__(self, base: Base, suite: Suite, config: Config) -> None:
        self._base, self._suite, self._config = base, suite, config
        self._digests: dict[str, str] = {}
        self.warnings: list[str] = []

    def changed_skills(self) -> list[SkillEvals]:
        """Those whose trials, checks or settings are not as they were. Of one whose rivals alone changed, those cases."""
        self._base.refuse_unfetched_changes()
        rivals, changed = Rivals(self._suite, self._config, self._base), []
        for evals in self._suite.skills:
            try:
                if self._has_changed(evals):
                    changed.append(evals)
                elif cases := tuple(case for case in evals.cases if rivals.changed(evals.skill, case)):
                    changed.append(replace(evals, cases=cases))
            except GitFailed as failure:
                raise UserError(f"--changed: {evals.skill.name}: {failure}") from failure
        return changed

    def record(self) -> Iterator[SuiteChange]:
        """The skills that were deleted, and the cases that were removed or changed."""
        yield from (SuiteChange(kind="skill_deleted", skill_name=name) for name in self._deleted)
        yield from (
            SuiteChange(kind="skill_excluded", skill_name=name) for name in self._base.dropped_skills()
        )
        for evals in self._suite.skills:
            # A skill that has no repository is refused if it runs, and is no matter if it does not.
            with suppress(GitFailed):
                yield from self._case_changes(evals)

    @cached_property
    def _deleted(self) -> list[str]:
        return self._base.deleted_skills()

    def _has_changed(self, evals: SkillEvals) -> bool:
        earlier = self._earlier(evals)
        if earlier is None or earlier.cases is None or self._settings_changed(evals):
            return True
        if any(self._case_changes(evals)):
            return True
        sees_files = needs_files(self._config, evals.cases)
        if not looks_the_same(evals, earlier, needs_files=sees_files):
            return True
        if sees_files and earlier.lent:
            self.warnings.append(ignored_files_note(evals, earlier))
        elif evals.cases and not sees_files and self._bundle_was_edited(evals, earlier):
            self.warnings.append(
                f"note: {evals.skill.name} is not run: only its bundled files changed, and no case has the "
                "`workspace` that would let the agent read them"
            )
        return False

    def _bundle_was_edited(self, evals: SkillEvals, earlier: Earlier) -> bool:
        return not looks_the_same(evals, earlier, needs_files=True)

    def _earlier(self, evals: SkillEvals) -> Earlier | None:
        """`None` also if it cannot be had: nobody can then say that it is the same."""
        try:
            return self._base.earlier(evals)
        except UserError:
            return None

    def _settings_changed(self, evals: SkillEvals) -> bool:
        before, name = self._base.config(evals), evals.skill.name
        if before is None or bearing_on(before, name) != bearing_on(self._config, name):
            return True
        return any(self._base.has_edited(evals, file) for file in files_named_by(self._config))

    def _case_changes(self, evals: SkillEvals) -> Iterator[SuiteChange]:
        name = evals.skill.name
        try:
            earlier = self._base.earlier(evals)
            cases = earlier.cases if earlier else ()
        except UserError:
            earlier, cases = None, None
        if cases is None:
            yield SuiteChange(kind="cases_unreadable", skill_name=name)
        today = {case.name: case for case in evals.cases}
        if earlier and cases is not None:
            known = {case.name for case in cases}
            added = (each for each in today if each not in known)
            yield from (SuiteChange(kind="case_added", skill_name=name, case_name=each) for each in added)
        for case in cases or ():
            if case.name not in today:
                yield SuiteChange(kind="case_removed", skill_name=name, case_name=case.name)
                continue
            skills = self._skills_built_into(today[case.name])
            before, after = self._parts(case, skills), self._parts(today[case.name], skills)
            if parts := tuple(part for part in before if before[part] != after[part]):
                yield SuiteChange(kind="case_changed", skill_name=name, case_name=case.name, parts=parts)

    def _parts(self, case: Case, skills: tuple[str, ...]) -> dict[str, str]:
        """Its fields, without the places that it was read from. As text, in which 1 is not `true`."""
        parts = asdict(case) | {
            "location": None,
            "solution": None,
            "problem": bool(case.problem),
            "workspace": case.workspace and self._listing(case.workspace),
            "environment": case.environment and self._environment(case.environment, skills),
            "scripts": [asdict(script) | {"files": self._listing(script.files)} for script in case.scripts],
        }
        return {name: repr(value) for name, value in parts.items()}

    def _skills_built_into(self, case: Case) -> tuple[str, ...]:
        """The folders of its build that are skills of the suite, and so are compared as skills."""
        if not case.environment:
            return ()
        own = {str(each.skill.folder.resolve() / "SKILL.md") for each in self._suite.skills}
        return tuple(
            file.path.removesuffix("SKILL.md") for file in case.environment.context if file.source in own
        )

    def _environment(self, wanted: Environment, skills: tuple[str, ...]) -> dict[str, object]:
        rest = tuple(file for file in wanted.context if not file.path.startswith(skills))
        return asdict(wanted) | {"context": self._listing(rest)}

    def _listing(self, files: tuple[SeedFile, ...]) -> list[tuple[str, bool, str | bytes]]:
        for source in {file.source for file in files if file.source} - self._digests.keys():
            self._digests[source] = digest_of(Path(source))
        return [
            (file.path, file.executable, self._digests[file.source] if file.source else file.content)
            for file in sorted(files, key=lambda file: file.path)
        ]


def ignored_files_note(evals: SkillEvals, earlier: Earlier) -> str:
    """Such files may have been built from what did change."""
    tops = sorted({name.partition("/")[0] for name in earlier.lent})
    return (
        f"note: {evals.skill.name}: git ignores {len(earlier.lent)} of its files (in {', '.join(tops[:5])}), "
        "so they are taken to have been as they are now"
    )

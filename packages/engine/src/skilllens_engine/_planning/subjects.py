"""From a skill's cases to the trials of both arms."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import (
    BASELINE,
    BaselineNote,
    File,
    Limits,
    RunnerSettings,
    ScriptRules,
    SkillSnapshot,
    Trial,
    TrialId,
    Variant,
)
from skilllens_schema import Case, Config, Rubric, SeedFile, Skill, SkillEvals, Suite
from skilllens_scoring._internal import PASSES_FOR_GOOD, first_repeats

from .._baselines.base import Base
from .._baselines.finder import Baselines
from .agents import timeout_of, user_settings
from .containers import container_of
from .contents import Contents, as_file
from .rivals import Rivals
from .skill_files import needs_files, snapshot


class Job(Struct, frozen=True):
    """A trial, and the case by which its recording is scored."""

    case: Case
    trial: Trial


class Subject(Struct, frozen=True):
    """One case on one runner."""

    case: Case
    arms: tuple[Trial, ...]
    """The first trial of each variant, starting with the candidate."""
    repeat: int
    adaptive: bool = False
    """More repetitions may follow, where the comparison is still open."""
    at_most: int = 0
    """In a study, the most trials that the case may get."""

    @property
    def candidate(self) -> Trial:
        return self.arms[0]

    @property
    def skill_name(self) -> str:
        return self.candidate.id.skill_name

    @property
    def key(self) -> tuple[str, str, str]:
        """The names of its skill, case and runner."""
        return self.skill_name, self.case.name, self.candidate.id.runner

    @property
    def most_alone(self) -> int:
        """Its repetitions without a comparison. An expected failure that passes is tried again."""
        return max(self.repeat, PASSES_FOR_GOOD) if self.case.xfail else max(self.repeat, self.at_most)

    @property
    def is_compared(self) -> bool:
        return len(self.arms) > 1

    def beside(self, *variants: Variant) -> "Subject":
        """The candidate with these other variants, in place of any that it had."""
        return replace(self, arms=(self.candidate, *(each.applied_to(self.candidate) for each in variants)))

    def jobs(self, repetitions: range) -> Iterator[Job]:
        """The arms take turns, so that a provider's drift or an early stop hits both alike."""
        for index in repetitions:
            for trial in self.arms:
                yield Job(
                    self.case, replace(trial, id=replace(trial.id, repeat_index=index)) if index else trial
                )


class Subjects:
    """Collects the subjects of a run, and the reasons why some have no baseline arm."""

    def __init__(
        self,
        config: Config,
        runners: Sequence[RunnerSettings],
        suite: Suite,
        flagged: Collection[str],
        base: Base | None,
    ) -> None:
        self.found: list[Subject] = []
        self.notes: list[BaselineNote] = []
        self.changed_rivals: dict[str, None] = {}
        self._config, self._runners, self._hidden = config, runners, _private_paths(suite)
        self._suite, self._flagged = suite, flagged
        self.contents = Contents()
        self.baselines = Baselines(config, suite, base, self.contents)
        self._rivals = Rivals(suite, config, base, self.contents)
        self._graders: dict[str, bytes] = {}
        limits = Limits(
            max_turns=config.max_turns,
            max_file_bytes=config.max_file_bytes,
            max_files=config.max_files,
            max_total_bytes=config.max_total_bytes,
        )
        self._limits = {
            each.name: replace(limits, timeout_seconds=timeout_of(config, each.name)) for each in runners
        }
        self._scripts = script_rules(config) if config.allow_scripts else None

    @cached_property
    def _user(self) -> RunnerSettings | None:
        return user_settings(self._config)

    def add(self, evals: SkillEvals) -> None:
        sees_files = needs_files(self._config, evals.cases)
        skill = snapshot(evals.skill, evals.sources, self.contents, needs_files=sees_files)
        before = self.baselines.find(evals, needs_files=sees_files) if self._config.baseline_kind else None
        first, adaptive = first_repeats(self._config), self._config.repeat == "auto"
        is_compared = False
        for case in (with_votes(self._with_graders_read(each), self._config) for each in evals.cases):
            # A case that is known to fail can show no regression.
            has_two_arms = self._config.baseline_kind and not case.xfail
            others = self._baselines(evals.skill, case, skill, before) if has_two_arms else []
            is_compared |= bool(others)
            repeat = first if adaptive or "repeat" in self._flagged else case.repeat or first
            rivals = self._rivals.today(evals.skill, case)
            for runner in self._runners:
                ours = self._candidate(evals.skill.name, skill, rivals, case, runner)
                theirs = (variant.applied_to(ours) for variant in others)
                self.found.append(Subject(case, (ours, *theirs), repeat, adaptive and bool(others)))
        if isinstance(before, BaselineNote) and not is_compared:
            self.notes.append(before)

    def _baselines(
        self, skill: Skill, case: Case, today: SkillSnapshot, before: SkillSnapshot | BaselineNote | None
    ) -> list[Variant]:
        """The case's baseline, if it has one. A skill that is unchanged has one where its rivals are not."""
        if before is None and case.mode == "offered":
            reason = "an offered case cannot trigger without the skill"
            self.notes.append(
                BaselineNote(skill_name=skill.name, case_name=case.name, kind="skipped", reason=reason)
            )
            return []
        changed = self._rivals.changed(skill, case)
        if isinstance(before, BaselineNote):
            if not (changed and before.kind == "unchanged"):
                return []
            before = today
        self.changed_rivals |= dict.fromkeys(changed)
        return [
            Variant(
                name=BASELINE, skill=before, rivals=self._rivals.at_base(skill, case) if changed else None
            )
        ]

    def _file(self, seed: SeedFile) -> File:
        if seed.source:
            return self.contents.read(Path(seed.source), seed.path, executable=seed.executable)
        return as_file(seed.path, seed.content, executable=seed.executable)

    def _with_graders_read(self, case: Case) -> Case:
        """They are read before any agent starts, so that none can change what grades it."""

        def read(file: SeedFile) -> SeedFile:
            if file.source and file.source not in self._graders:
                self._graders[file.source] = file.content
            return replace(file, inline=self._graders[file.source], source="") if file.source else file

        scripts = tuple(replace(script, files=tuple(map(read, script.files))) for script in case.scripts)
        return replace(case, scripts=scripts) if scripts else case

    def _candidate(
        self,
        name: str,
        skill: SkillSnapshot,
        rivals: tuple[SkillSnapshot, ...],
        case: Case,
        runner: RunnerSettings,
    ) -> Trial:
        seeds, limits = None, self._limits[runner.name]
        if case.timeout_seconds and "timeout_seconds" not in self._flagged:
            limits = replace(limits, timeout_seconds=case.timeout_seconds)
        if case.max_turns:
            limits = replace(limits, max_turns=case.max_turns)
        if case.workspace is not None:
            seeds = tuple(map(self._file, case.workspace))
            if copied := [file.size for file, seed in zip(seeds, case.workspace, strict=True) if seed.copied]:
                limits = replace(
                    limits,
                    max_file_bytes=max(limits.max_file_bytes, *copied),
                    max_files=limits.max_files + len(copied),
                    max_total_bytes=limits.max_total_bytes + sum(copied),
                )
        has_place = case.workspace is not None or runner.product or case.requires
        is_contained = case.environment or (self._config.image and has_place)
        scripts = self._scripts
        # Harbor limits a task's time, and not that of each command.
        if scripts and any(check.verifier for check in case.scripts):
            scripts = replace(
                scripts, timeout_seconds=max(scripts.timeout_seconds, case.timeout_seconds or 600)
            )
        return Trial(
            id=TrialId(name, case.name, runner.name),
            runner=replace(runner, allow_hosts=())
            if case.environment and case.environment.offline
            else runner,
            prompts=case.prompts,
            follow_ups=tuple(turn.say for turn in case.turns[1:]),
            user=case.user,
            user_runner=self._user if case.user and case.user.is_played else None,
            skill=skill if skill.files else None,
            rivals=rivals,
            mode="loaded" if case.mode == "loaded" else "offered",
            tools=case.tools,
            workspace=seeds,
            container=container_of(case, (skill, *rivals), self._config, self._file)
            if is_contained
            else None,
            git=case.git,
            setup=case.setup,
            shell=not runner.product
            and (bool(self._scripts) if case.shell == "auto" else case.shell is True),
            stand_ins=case.stand_ins,
            requires=case.requires if runner.product or self._scripts else None,
            unconfined=self._config.script_sandbox == "off"
            or bool(runner.product and runner.product.sandbox == "off"),
            env=case.env,
            limits=replace(limits, max_tokens=case.budget.max_tokens) if case.budget else limits,
            scripts=scripts,
            hidden=self._hidden,
        )


def with_votes(case: Case, config: Config) -> Case:
    """Each rubric that names no number of votes gets the config's."""

    def voted(rubric: Rubric | None) -> Rubric | None:
        return rubric and replace(rubric, votes=rubric.votes or config.judge_votes)

    if config.judge_votes == 1:
        return case
    return replace(
        case,
        judge=voted(case.judge),
        turns=tuple(replace(turn, judge=voted(turn.judge)) for turn in case.turns),
    )


def script_rules(config: Config) -> ScriptRules:
    return ScriptRules(
        interpreters=config.script_interpreters,
        sandbox=config.script_sandbox,
        timeout_seconds=config.script_timeout_seconds,
        max_output_bytes=config.max_script_output_bytes,
    )


def _private_paths(suite: Suite) -> tuple[str, ...]:
    """What a script or a product must not see: the answer keys, and the skills that a baseline lacks."""
    folders = {evals.skill.folder.resolve() for evals in suite.skills}
    sources = {path.resolve() for evals in suite.skills for path in evals.sources}
    return tuple(sorted(map(str, folders | {path for path in sources if folders.isdisjoint(path.parents)})))

"""What the studies share: their plan, trials of versions, and the last comparison."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from skilllens_records import BASELINE, CANDIDATE, Contrast, Outcome, SkillSnapshot, TrialId
from skilllens_schema import Case, Config, Suite, UserError
from skilllens_schema._internal import counted
from skilllens_scoring import contrast_verdicts
from skilllens_scoring._internal import credit

from .._execution.run import Run
from .._planning.plan import Plan, plan
from .._planning.selection import Selection
from .._planning.subjects import Job, Subject
from .._planning.trust import Trust

Version = SkillSnapshot

_BEARABLE_ERRORS = 0.1


class Improvement(NamedTuple):
    """A skill as it was when the study began, and the version that the study speaks for, if any."""

    before: Version
    after: Version | None


def plan_study(
    suite: Suite, config: Config, wanted: Callable[[str, Case], bool], flagged: Collection[str], trust: Trust
) -> Plan:
    """Of the `wanted` cases, on one runner. Its report compares the arms `candidate` and `baseline`, and has no gate."""
    if len(config.runner_names) > 1:
        raise UserError(f"choose one of {', '.join(config.runner_names)} with --runner and --model")
    if config.default_runner is None:
        raise UserError(
            "no runner is chosen, and the default only echoes each task; add --runner pydantic-ai or another agent"
        )
    # A case that is expected to fail is just what an edit may mend.
    skills = (
        replace(each, cases=tuple(replace(case, xfail="") for case in each.cases)) for each in suite.skills
    )
    suite = replace(suite, skills=tuple(skills))
    among = {
        (each.skill.name, case.name)
        for each in suite.skills
        for case in each.cases
        if wanted(each.skill.name, case)
    }
    config = replace(config.without_baseline(), repeat=1, per_skill_min={})
    planned = plan(suite, config, Selection(among=among), flagged, trust=trust)
    subjects = (each for each in planned.subjects if each.case.has_checks and not each.case.problem)
    facts = replace(
        planned.facts, only_measures=True, skipped_skills=(), case_filtered_skills=(), skills_without_evals=0
    )
    return replace(
        planned, subjects=tuple(subjects), config=replace(planned.config, baseline="previous"), facts=facts
    )


def job_for(subject: Subject, arm: str, index: int, version: Version, *, as_rival: bool = False) -> Job:
    trial = replace(subject.candidate, id=replace(subject.candidate.id, arm=arm, repeat_index=index))
    if as_rival:
        rivals = tuple(version if each.name == version.name else each for each in trial.rivals)
        return Job(subject.case, replace(trial, rivals=rivals))
    return Job(subject.case, replace(trial, skill=version))


class Bench:
    """Runs each trial once, however often it is asked for."""

    def __init__(self, run: Run, max_trials: int | None = None) -> None:
        self.run, self._max_trials, self._is_full = run, max_trials, False
        self._ended: dict[TrialId, Outcome | None] = {}

    @property
    def trials(self) -> int:
        return sum(each is not None for each in self._ended.values())

    @property
    def why_cut_short(self) -> str:
        """Empty while every trial could start."""
        if self._is_full:
            return "it would have passed --max-trials"
        return self.run.why_stopped or next((each.reason for each in self.run.not_run), "")

    @property
    def errors(self) -> list[Outcome]:
        return [each for each in self._ended.values() if each and each.status == "errored"]

    async def outcomes(self, jobs: Iterable[Job]) -> list[Outcome | None]:
        """`None` for a trial that errored or did not run."""
        wanted = list(jobs)
        if new := [job for job in wanted if job.trial.id not in self._ended]:
            self._ended |= dict.fromkeys(job.trial.id for job in new)
            self._is_full |= self._max_trials is not None and len(self._ended) > self._max_trials
            self._ended |= {each.id: each for each in ([] if self._is_full else await self.run.trials(new))}
        return [
            each if (each := self._ended[job.trial.id]) and each.status != "errored" else None
            for job in wanted
        ]

    async def credits(self, jobs: Sequence[Job]) -> list[float | None]:
        pairs = zip(jobs, await self.outcomes(jobs), strict=True)
        return [None if outcome is None else credit(outcome, job.case) for job, outcome in pairs]

    async def compare(
        self, new: Version, old: Version, subjects: Sequence[Subject], repeats: int
    ) -> dict[str, Any]:
        """The figures of a `Study`, from trials that had no part in choosing `new`."""
        arms = {CANDIDATE: new, BASELINE: old}
        await self.outcomes(
            job_for(subject, arm, index, version)
            for index in range(repeats)
            for subject in subjects
            for arm, version in arms.items()
        )
        run = self.run
        if self._is_full:
            return {"verdict": "incomplete"}
        (found,) = contrast_verdicts(Contrast(), run.outcomes, run.not_run, run.plan.config, run.plan.cases)
        return {"verdict": found.verdict, "delta": found.delta, "low": found.low, "high": found.high}

    def notes(self) -> list[str]:
        """What kept the study from being whole."""
        found = [f"it did not get to its end: {self.why_cut_short}"] if self.why_cut_short else []
        if errors := self.errors:
            why = errors[0].error or next((score.detail for score in errors[0].scores if score.errored), "")
            found.append(f"{counted(len(errors), 'trial')} errored, and went uncounted: {why}")
        return found

    @property
    def is_incomplete(self) -> bool:
        return bool(self.why_cut_short) or len(self.errors) > self.trials * _BEARABLE_ERRORS

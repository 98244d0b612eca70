"""Planners."""

from collections.abc import Sequence

from skilllens_records import NotRun, Outcome
from skilllens_scoring._internal import repeats_needed

from ._plan import Plan
from ._seams import Planner
from ._subjects import Job


def planner_for(plan: Plan) -> Planner:
    adapts = plan.config.repeat == "auto" and plan.replays is None
    return AdaptiveRepeats(plan) if adapts else FixedRepeats(plan)


class FixedRepeats:
    """One round, with every case repeated as often as planned. A regrade has only what was stored."""

    def __init__(self, plan: Plan) -> None:
        jobs = (job for subject in plan.subjects for job in subject.jobs(range(subject.repeat)))
        self._jobs = [job for job in jobs if plan.replays is None or job.trial.id in plan.replays]

    def next_round(self, outcomes: Sequence[Outcome], not_run: Sequence[NotRun]) -> Sequence[Job]:
        jobs, self._jobs = self._jobs, []
        return jobs


class AdaptiveRepeats:
    """A first round of every case, and then more only where a comparison is still open."""

    def __init__(self, plan: Plan) -> None:
        self._config, self._cases = plan.config, plan.cases
        self._subjects = {
            (id.skill_name, id.case_name, id.runner): each
            for each in plan.subjects
            for id in [each.arms[0].id]
        }
        self._drawn = dict.fromkeys(self._subjects, 0)

    def next_round(self, outcomes: Sequence[Outcome], not_run: Sequence[NotRun]) -> Sequence[Job]:
        if any(self._drawn.values()):
            wanted = repeats_needed([*outcomes, *not_run], self._cases, self._config)
        else:
            wanted = {key: subject.repeat for key, subject in self._subjects.items()}
        jobs: list[Job] = []
        for key, count in wanted.items():
            jobs += self._subjects[key].jobs(range(self._drawn[key], count))
            self._drawn[key] = max(count, self._drawn[key])
        return jobs

"""Planners."""

from collections.abc import Sequence

from skilllens_records import Outcome

from ._plan import Plan
from ._seams import Planner
from ._subjects import Job


def planner_for(plan: Plan) -> Planner:
    return FixedRepeats(plan)


class FixedRepeats:
    """One round, with every case repeated as often as planned. A regrade has only what was stored."""

    def __init__(self, plan: Plan) -> None:
        jobs = (job for subject in plan.subjects for job in subject.jobs(range(subject.repeat)))
        self._jobs = [job for job in jobs if plan.replays is None or job.trial.id in plan.replays]

    def next_round(self, outcomes: Sequence[Outcome]) -> Sequence[Job]:
        jobs, self._jobs = self._jobs, []
        return jobs

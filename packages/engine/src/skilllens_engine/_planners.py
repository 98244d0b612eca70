"""Planners."""

from collections.abc import Sequence

from skilllens_records import Outcome

from ._plan import Plan
from ._subjects import Job


class FixedRepeats:
    """One round, with every case repeated as often as the config says."""

    def __init__(self, plan: Plan) -> None:
        self._jobs = [job for subject in plan.subjects for job in subject.jobs(range(subject.repeat))]

    def next_round(self, outcomes: Sequence[Outcome]) -> Sequence[Job]:
        jobs, self._jobs = self._jobs, []
        return jobs

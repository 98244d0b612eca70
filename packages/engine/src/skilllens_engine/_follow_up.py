"""Questions for the judge that come after a run's trials, through the same executor and store."""

from collections.abc import Awaitable, Callable

from skilllens_records import Question, Recording, TrialId
from skilllens_scoring import Judge

from ._seams import Sink

Ask = Callable[[TrialId, Question], Awaitable[Recording]]


class FollowUp(Sink):
    """A sink with questions of its own."""

    def vetted(self, judge: Judge) -> Judge:
        """The judge that decides rubrics."""
        return judge

    async def follow_up(self, ask: Ask) -> None:
        """All trials have ended, and the run was not interrupted."""

    def unusable(self) -> list[tuple[TrialId, Question]]:
        """The questions whose replies must not be taken from the store again."""
        return []

"""What a run compares."""

from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ._agent import RunnerSettings
from ._files import SkillSnapshot
from ._outcome import NotRun, Outcome
from ._trial import BASELINE, CANDIDATE, Trial

Result = TypeVar("Result", Outcome, NotRun)


class Variant(Struct, frozen=True, kw_only=True):
    """A set of skills on an agent. Its name is the `arm` of its trials."""

    name: str
    skill: SkillSnapshot | None
    rivals: tuple[SkillSnapshot, ...] | None = None
    """`None` leaves a trial's own, as it does for `runner`."""
    runner: RunnerSettings | None = None

    def applied_to(self, trial: Trial) -> Trial:
        """The same task, for this variant."""
        return replace(
            trial,
            id=replace(trial.id, arm=self.name),
            skill=self.skill,
            rivals=trial.rivals if self.rivals is None else self.rivals,
            runner=self.runner or trial.runner,
        )


class Contrast(Struct, frozen=True):
    """Two variants to compare, by name. A report is about the default pair."""

    candidate: str = CANDIDATE
    baseline: str = BASELINE

    def view(self, results: list[Result] | tuple[Result, ...]) -> list[Result]:
        """The results of these two alone, as the arms `candidate` and `baseline`."""
        arms = {self.candidate: CANDIDATE, self.baseline: BASELINE}
        chosen = (each for each in results if each.arm in arms)
        return [each if each.arm == arms[each.arm] else replace(each, arm=arms[each.arm]) for each in chosen]

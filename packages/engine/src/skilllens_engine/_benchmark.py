"""Hears both arms of each case, and then has them compared."""

from collections.abc import Iterator
from functools import partial

import trio

from skilllens_records import (
    ArmResult,
    Benchmark,
    BlindComparison,
    Fault,
    Outcome,
    Question,
    Recording,
    Trial,
    TrialId,
)
from skilllens_scoring import Judge
from skilllens_scoring._internal import Pair, arm_result, ask_for_evidence, build_benchmark, compare_blind

from ._benchmark_plan import places_of
from ._follow_up import Ask, FollowUp
from ._local import open_local
from ._plan import Plan
from ._subjects import Subject


class BenchmarkRun(FollowUp):
    """Pass it to `run` as a sink, with a plan from `plan_benchmark`."""

    def __init__(self, plan: Plan) -> None:
        self.places = places_of([subject.case for subject in plan.subjects])
        self.baseline = "old_skill" if plan.config.baseline_skill_path else "without_skill"
        self.problems: list[str] = []
        """Why there is no benchmark."""
        self.wrongly_set_up = False
        """One of the problems is a fault that waiting cannot cure."""
        self._plan = plan
        self._recordings: dict[TrialId, Recording] = {}
        self._outcomes: dict[TrialId, Outcome] = {}
        self._comparisons: dict[str, BlindComparison] = {}
        self._unusable: list[tuple[TrialId, Question]] = []

    async def check_agents(self) -> None:
        """Raises `UserError` if the runner or the judge lacks a key or an executable."""
        async with open_local(() if self._plan.config.scheduler else self._plan.agents):
            pass

    def recorded(self, trial: Trial, recording: Recording) -> None:
        self._recordings[trial.id] = recording

    def scored(self, outcome: Outcome) -> None:
        self._outcomes[outcome.id] = outcome
        self.wrongly_set_up |= bool(outcome.setup_error)
        if outcome.status == "errored":
            cause = outcome.error or "; ".join(score.detail for score in outcome.scores if score.errored)
            self.problems.append(f"{outcome.case_name}, {self._arm_name(outcome.id)}: {cause}")

    def vetted(self, judge: Judge) -> Judge:
        return partial(ask_for_evidence, judge)

    async def follow_up(self, ask: Ask) -> None:
        if len(self._outcomes) < 2 * len(self._plan.subjects):
            return
        queue = iter(self._plan.subjects)

        async def work() -> None:
            # After a problem there can be no benchmark, so no further comparison is paid for.
            while not self.problems and (subject := next(queue, None)):
                await self._compare(subject, ask)

        async with trio.open_nursery() as workers:
            for _ in range(min(self._plan.config.concurrency, len(self._plan.subjects))):
                workers.start_soon(work)

    async def _compare(self, subject: Subject, ask: Ask) -> None:
        about, asked = subject.arms[0].id, list[Question]()

        async def judge(question: Question) -> Recording:
            asked.append(question)
            answer = await ask(about, question)
            self.wrongly_set_up |= bool(answer.fault and answer.fault.setup)
            return answer

        ours, theirs = (self._recordings[trial.id].output for trial in subject.arms)
        result = await compare_blind(subject.case.prompts, ours, theirs, judge)
        if isinstance(result, Fault):
            self.problems.append(f"{subject.case.name}, blind comparison: {result.message}")
            # A re-ask extends its question. The other order's reply was sound, and stays.
            self._unusable += ((about, each) for each in asked if asked[-1].prompt.startswith(each.prompt))
        else:
            self._comparisons[subject.case.name] = result

    def unusable(self) -> list[tuple[TrialId, Question]]:
        return self._unusable

    def arms(self) -> Iterator[tuple[str, str, ArmResult]]:
        """Each trial that the agent finished, after the names of its case's folder and of its arm."""
        for subject in self._plan.subjects:
            for trial in subject.arms:
                if (recording := self._recordings.get(trial.id)) and not recording.fault:
                    folder = self.places[subject.case.name].folder
                    yield folder, self._arm_name(trial.id), self._result(subject, trial)

    def benchmark(self, iteration: int) -> Benchmark | None:
        """`None` unless every case was graded and compared."""
        subjects = self._plan.subjects
        if len(self._comparisons) < len(subjects):
            return None
        pairs = [
            Pair(
                self._result(each, each.arms[0]),
                self._result(each, each.arms[1]),
                self._comparisons[each.case.name],
            )
            for each in subjects
        ]
        return build_benchmark(iteration, subjects[0].arms[0].id.skill_name, self.baseline, pairs)

    def _result(self, subject: Subject, trial: Trial) -> ArmResult:
        id = self.places[subject.case.name].id
        trial = self._plan.contents.fill(trial)
        return arm_result(id, subject.case, trial, self._recordings[trial.id], self._outcomes.get(trial.id))

    def _arm_name(self, id: TrialId) -> str:
        return "with_skill" if id.arm == "candidate" else self.baseline

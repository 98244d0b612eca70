"""A benchmark: both arms of each case once, and then a blind comparison of their replies."""

from collections.abc import Iterator

from skilllens_records import (
    CANDIDATE,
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
from skilllens_scoring._internal import Pair, arm_result, ask_for_evidence, build_benchmark, compare_blind

from .._execution.run import Run
from .._execution.sink import Sink
from .._planning.plan import Plan
from .._planning.subjects import Subject
from .benchmark_plan import places_of


async def run_benchmark(run: Run) -> "BenchmarkResult":
    """For a plan from `plan_benchmark`."""
    result = BenchmarkResult(run.plan)
    run.listen(result)
    await run.trials(run.plan.first_round(), vet=ask_for_evidence)

    async def compare(subject: Subject) -> None:
        # After a problem there can be no benchmark, so no further comparison is paid for.
        if not result.problems and not run.not_run:
            await _compare_blind(run, subject, result)

    await run.each(run.plan.subjects, compare)
    return result


async def _compare_blind(run: Run, subject: Subject, result: "BenchmarkResult") -> None:
    about, asked = subject.candidate.id, list[Question]()

    async def judge(question: Question) -> Recording:
        asked.append(question)
        answer = await run.ask(question, about)
        result.wrongly_set_up |= bool(answer.fault and answer.fault.setup)
        return answer

    ours, theirs = (result.recordings[trial.id].output for trial in subject.arms)
    comparison = await compare_blind(subject.case.prompts, ours, theirs, judge)
    if not isinstance(comparison, Fault):
        result.comparisons[subject.case.name] = comparison
        return
    result.problems.append(f"{subject.case.name}, blind comparison: {comparison.message}")
    # A second try extends its question. The reply to the other order was sound, and stays.
    for question in (each for each in asked if asked[-1].prompt.startswith(each.prompt)):
        run.discard(question, about)


class BenchmarkResult(Sink):
    """What a benchmark has found, whether or not that is enough for a `Benchmark`."""

    def __init__(self, plan: Plan) -> None:
        self.recordings: dict[TrialId, Recording] = {}
        self.comparisons: dict[str, BlindComparison] = {}
        self.problems: list[str] = []
        """Why there is no benchmark."""
        self.wrongly_set_up = False
        """One of the problems is a fault that waiting cannot cure."""
        self._plan = plan
        self._places = places_of([subject.case for subject in plan.subjects])
        self._baseline_name = "old_skill" if plan.config.baseline_skill_path else "without_skill"
        self._outcomes: dict[TrialId, Outcome] = {}

    def recorded(self, trial: Trial, recording: Recording) -> None:
        self.recordings[trial.id] = recording

    def scored(self, outcome: Outcome) -> None:
        self._outcomes[outcome.id] = outcome
        self.wrongly_set_up |= bool(outcome.setup_error)
        if outcome.status == "errored":
            cause = outcome.error or "; ".join(score.detail for score in outcome.scores if score.errored)
            self.problems.append(f"{outcome.case_name}, {self._arm_name(outcome.id)}: {cause}")

    def arms(self) -> Iterator[tuple[str, str, ArmResult]]:
        """Each trial that the agent finished, after the names of its case's folder and of its arm."""
        for subject in self._plan.subjects:
            for trial in subject.arms:
                if (recording := self.recordings.get(trial.id)) and not recording.fault:
                    folder = self._places[subject.case.name].folder
                    yield folder, self._arm_name(trial.id), self._result(subject, trial)

    def benchmark(self, iteration: int) -> Benchmark | None:
        """`None` unless every case was graded and compared."""
        subjects = self._plan.subjects
        if len(self.comparisons) < len(subjects):
            return None
        pairs = []
        for subject in subjects:
            ours, theirs = (self._result(subject, trial) for trial in subject.arms)
            pairs.append(Pair(ours, theirs, self.comparisons[subject.case.name]))
        return build_benchmark(iteration, subjects[0].skill_name, self._baseline_name, pairs)

    def _result(self, subject: Subject, trial: Trial) -> ArmResult:
        id, filled = self._places[subject.case.name].id, self._plan.contents.fill(trial)
        return arm_result(id, subject.case, filled, self.recordings[trial.id], self._outcomes.get(trial.id))

    def _arm_name(self, id: TrialId) -> str:
        return "with_skill" if id.arm == CANDIDATE else self._baseline_name

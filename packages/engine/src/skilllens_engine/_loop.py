"""The one loop: a planner's trials go through an executor and scoring to the sinks."""

from collections.abc import Iterator, Sequence
from functools import partial

import trio
from msgspec.structs import asdict, replace

from skilllens_records import Fault, Limits, NotRun, Outcome, Question, Recording, Report, Trial, TrialId
from skilllens_runners import run_checks
from skilllens_scoring import build_report, score

from ._plan import Plan
from ._seams import Executor, Planner, Sink
from ._settings import timeout_of
from ._spend import Ceiling
from ._subjects import Job


class Loop:
    """The state of one run."""

    def __init__(self, plan: Plan, executor: Executor, sinks: Sequence[Sink]) -> None:
        self._plan = plan
        self._executor = executor
        self._sinks = sinks
        self._outcomes: list[Outcome] = []
        self._not_run: list[NotRun] = []
        self._stopped_runners: dict[str, str] = {}
        self._stopped_judge = ""
        self._ceiling = Ceiling(plan.config.max_spend_usd)

    async def run(self, planner: Planner) -> None:
        """Run rounds until the planner has no more."""
        while jobs := planner.next_round(self._outcomes):
            for sink in self._sinks:
                sink.scheduled(len(jobs))
            queue = iter(jobs)
            async with trio.open_nursery() as workers:
                for _ in range(min(self._plan.config.concurrency, len(jobs))):
                    workers.start_soon(self._work, queue)

    def report(self) -> Report:
        """The report on what has been scored, in plan order."""
        ids = (subject.arms[0].id for subject in self._plan.subjects)
        rank = {(id.skill_name, id.case_name, id.runner): position for position, id in enumerate(ids)}

        def plan_order(each: Outcome | NotRun) -> tuple[int, bool, int, int]:
            case, runner = divmod(rank[each.skill_name, each.case_name, each.runner], len(self._plan.runners))
            return case, each.arm == "baseline", runner, each.repeat_index

        facts = replace(self._plan.facts, not_run=tuple(sorted(self._not_run, key=plan_order)))
        return build_report(
            sorted(self._outcomes, key=plan_order), facts, self._plan.config, self._plan.cases
        )

    async def _work(self, queue: Iterator[Job]) -> None:
        for job in queue:
            await trio.lowlevel.checkpoint()
            if skipped := self._held_back(job):
                self._not_run.append(skipped)
                for sink in self._sinks:
                    sink.skipped(skipped)
            else:
                await self._attempt(job)

    def _held_back(self, job: Job) -> NotRun | None:
        id = job.trial.id
        # An answer that the judge cannot grade is not worth paying for.
        if reason := self._stopped_runners.get(id.runner) or (job.case.judge and self._stopped_judge):
            return NotRun(**asdict(id), cause="fault", reason=reason)
        if reason := self._ceiling.objection:
            return NotRun(**asdict(id), cause="spend_ceiling", reason=reason)
        return None

    async def _attempt(self, job: Job) -> None:
        trial = job.trial
        recording = (
            Recording(fault=Fault(job.case.problem)) if job.case.problem else await self._execute(trial)
        )
        for sink in self._sinks:
            sink.recorded(trial, recording)
        if recording.fault and recording.fault.fatal and trial.id.runner not in self._stopped_runners:
            reason = f"runner {trial.id.runner} was stopped: {recording.fault.message}"
            self._stopped_runners[trial.id.runner] = reason
            self._warn(reason)
        judge = partial(self._ask_judge, trial.id) if self._plan.judge else None
        outcome = await score(
            job.case, trial.id, recording, judge, partial(run_checks, trial) if trial.scripts else None
        )
        self._outcomes.append(outcome)
        for sink in self._sinks:
            sink.scored(outcome)

    async def _ask_judge(self, about: TrialId, question: Question) -> Recording:
        settings = self._plan.judge
        assert settings
        recording = await self._execute(
            Trial(
                id=about,
                runner=settings,
                prompts=(question.prompt,),
                instructions=question.instructions,
                response_schema=question.response_schema,
                limits=Limits(timeout_seconds=timeout_of(self._plan.config, settings.name), max_turns=1),
                hidden=self._plan.subjects[0].arms[0].hidden,
            )
        )
        if recording.fault and recording.fault.fatal and not self._stopped_judge:
            self._stopped_judge = f"the judge ({settings.name}) was stopped: {recording.fault.message}"
            self._warn(self._stopped_judge)
        return recording

    async def _execute(self, trial: Trial) -> Recording:
        recording = await self._executor.execute(trial)
        self._ceiling.add(recording.usage)
        return recording

    def _warn(self, message: str) -> None:
        for sink in self._sinks:
            sink.warned(message)

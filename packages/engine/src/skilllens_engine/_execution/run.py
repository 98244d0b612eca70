"""An open run: all that a workflow spends goes through it, and is stored, counted and resumable."""

import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TypeVar

import trio
from msgspec.structs import asdict, replace

from skilllens_records import (
    BASELINE,
    Fault,
    NotRun,
    Outcome,
    Question,
    Recording,
    Report,
    Role,
    RunFacts,
    RunnerSettings,
    StopCause,
    Trial,
    TrialId,
)
from skilllens_runners._internal import recorded_checks, redacted, run_checks, scrub, with_documents
from skilllens_schema import Case
from skilllens_scoring import Grader, Judge, build_report, score
from skilllens_store import StoreError

from .._history.forecast import Forecast
from .._history.ledger import Ledger
from .._planning.plan import Plan
from .._planning.subjects import Job
from .lanes import Lanes
from .pace import Pace, most_at_once
from .secrets import score_real_text
from .sink import Executor, Sink
from .spend import Ceiling

Item = TypeVar("Item")
Vetting = Callable[[Judge, Question], Awaitable[Recording]]
"""Stands between a rubric and its judge."""


class _Crowded(Exception):
    """A trial or its judge ran out of time, perhaps only because it waited behind others."""


class Run:
    """`open_run` makes one."""

    report: Report
    """Set when the run has ended."""

    def __init__(self, plan: Plan, executor: Executor, sinks: Sequence[Sink], ledger: Ledger) -> None:
        self.plan = plan
        self.outcomes: list[Outcome] = []
        self.not_run: list[NotRun] = list(plan.facts.not_run)
        self.why_stopped = ""
        """Empty while the run may go on."""
        self._executor, self._sinks, self._ledger = executor, list(sinks), ledger
        self._ceiling = Ceiling(
            plan.config.max_spend_usd, ledger.agents_usd, ledger.questions_usd, plan.spent_usd
        )
        self._stopped_by: StopCause | None = None
        self._broken_runners: dict[str, str] = {}
        self._broken_judge = ""
        self._in_flight: set[trio.CancelScope] = set()
        self._most = most_at_once(plan)
        timeouts = (each.candidate.limits.timeout_seconds for each in plan.subjects)
        self._pace = (
            Pace(self._most, min(timeouts, default=math.inf)) if plan.config.concurrency == "auto" else None
        )
        self._crowded_questions: set[TrialId] = set()
        self._awaiting_verdict: dict[TrialId, Recording] = {}
        self._lanes = Lanes(self._room, self._pace, lambda: self.why_stopped)

    async def trials(self, jobs: Sequence[Job], *, vet: Vetting | None = None) -> list[Outcome]:
        """Run and score the jobs. Those without an outcome, as after a stop or at the ceiling, join `not_run`."""
        self._tell(lambda sink: sink.scheduled(len(jobs)))
        ended: dict[TrialId, Outcome | NotRun] = {}
        if self.plan.study:
            self._ledger.look_for(job.trial for job in jobs)

        crowded: list[Job] = []

        async def attend(job: Job) -> None:
            try:
                ended[job.trial.id] = self._skip(job) or await self._attempt(job, vet)
            except _Crowded:
                crowded.append(job)

        await self.each(jobs, attend, is_alone=self._runs_alone)
        await self.each(crowded, attend, is_alone=lambda _: True)
        left = (job.trial.id for job in jobs if job.trial.id not in ended)
        self.not_run += (NotRun(**asdict(id), cause="interrupted", reason=self.why_stopped) for id in left)
        return [result for job in jobs if isinstance(result := ended.get(job.trial.id), Outcome)]

    async def ask(
        self, question: Question, about: TrialId, role: Role = "judge", agent: RunnerSettings | None = None
    ) -> Recording:
        """Put a question to the plan's judge. A stop, or the ceiling, is the recording's `fault`."""
        trial = self.plan.question(question, about, role, agent)
        if not (self.why_stopped or self._ceiling.objection):
            with self._until_stopped():
                return await self._answer(trial)
        return Recording(fault=Fault(self.why_stopped or self._ceiling.objection))

    def discard(self, question: Question, about: TrialId, role: Role = "judge") -> None:
        """Its answer could not be read. Taken from the store again, that would fail every later run."""
        self._try_store(partial(self._ledger.discard, self.plan.question(question, about, role)))

    async def each(
        self,
        items: Sequence[Item],
        work: Callable[[Item], Awaitable[None]],
        *,
        is_alone: Callable[[Item], bool] = lambda _: False,
    ) -> None:
        """Do `work` on the items in order, `concurrency` at a time, until all are done or the run is stopped."""
        with self._until_stopped():
            await self._lanes.each(items, work, is_alone)

    def forecast(self) -> Forecast:
        """Of the plan's trials, as the store stood when the run was opened."""
        return self._ledger.forecast(self.plan)

    def listen(self, sink: Sink) -> None:
        """Have one more sink hear the trials from now on."""
        self._sinks.append(sink)

    def stop(self, cause: StopCause, reason: str) -> None:
        """Give up the work in flight, and start no more. What has been scored is still reported."""
        self._stopped_by, self.why_stopped = cause, reason
        for scope in self._in_flight:
            scope.cancel()

    def conclude(self, facts: RunFacts) -> None:
        """Put what the workflow has found into the report."""
        self.plan = replace(self.plan, facts=facts)

    def wind_down(self, reason: str) -> None:
        """Start no more work. What is in flight is paid for, and is left to end."""
        if not self.why_stopped:
            self._stopped_by, self.why_stopped = "caller", reason

    def finish(self) -> None:
        """Make the report, and close the run in the store. The report outlives a store that fails."""
        # What an interrupted trial had used was paid for too.
        for trial, usage in self._executor.abandoned:
            if usage.known_usd:
                self._account_for(trial, Recording(usage=usage, fault=Fault(self.why_stopped)))
        self.report = self._build_report()
        try:
            self.report = self._ledger.finish(self.plan, self.report)
        except StoreError as error:
            if self._stopped_by != "store":
                self._warn(f"error: {error}")

    def _room(self) -> int:
        most = min(self._most, self._executor.room or self._most)
        is_capped = self._pace and self.plan.config.max_spend_usd is not None
        return self._ceiling.room(most, self._dearest_usd) if is_capped else most

    @cached_property
    def _dearest_usd(self) -> float:
        return self.forecast().dearest_usd

    def _runs_alone(self, job: Job) -> bool:
        """Under `auto`: a trial whose latency is checked, and the first one to load some large files."""
        is_timed = job.case.budget and job.case.budget.max_latency_ms is not None
        return bool(self._pace and (is_timed or self.plan.contents.is_bulky(job.trial)))

    def _build_report(self) -> Report:
        plan = self.plan
        rank = {subject.key: position for position, subject in enumerate(plan.subjects)}

        def plan_order(each: Outcome | NotRun) -> tuple[int, bool, int, int]:
            case, runner = divmod(rank[each.skill_name, each.case_name, each.runner], len(plan.runners))
            return case, each.arm == BASELINE, runner, each.repeat_index

        facts = replace(
            plan.facts,
            partial=self.why_stopped or plan.facts.partial,
            stopped_by=self._stopped_by or plan.facts.stopped_by,
            not_run=tuple(sorted(self.not_run, key=plan_order)),
        )
        facts = self._ceiling.with_unscored(facts, self.outcomes)
        return build_report(sorted(self.outcomes, key=plan_order), facts, plan.config, plan.cases)

    def _skip(self, job: Job) -> NotRun | None:
        """Note a job that must not start."""
        id, is_stored = job.trial.id, job.trial.id in self._ledger.replays
        if is_stored and not job.case.rubrics:
            return None
        broken = "" if is_stored else self._broken_runners.get(id.runner, "")
        # An answer that the judge cannot grade is not worth paying for.
        if reason := broken or (job.case.rubrics and self._broken_judge):
            skipped = NotRun(**asdict(id), cause="fault", reason=reason)
        elif reason := self._ceiling.objection:
            skipped = NotRun(**asdict(id), cause="spend_ceiling", reason=reason)
        else:
            return None
        self.not_run.append(skipped)
        self._tell(lambda sink: sink.skipped(skipped))
        return skipped

    async def _attempt(self, job: Job, vet: Vetting | None) -> Outcome:
        case, trial = job.case, self.plan.contents.fill(job.trial)
        real = self._awaiting_verdict.pop(trial.id, None) or await self._played(case, trial)
        self._crowded_questions.discard(trial.id)
        outcome = await self._score(Job(case, trial), real, redacted(real), vet)
        if outcome.status == "errored" and trial.id in self._crowded_questions:
            self._awaiting_verdict[trial.id] = real
            raise _Crowded
        self.outcomes.append(outcome)
        self._try_store(partial(self._ledger.keep_outcome, outcome, has_checks=case.has_checks))
        for sink in self._sinks:
            sink.scored(outcome)
        return outcome

    async def _played(self, case: Case, trial: Trial) -> Recording:
        real = Recording(fault=Fault(case.problem)) if case.problem else await self._recording_of(case, trial)
        shown = redacted(real)
        for sink in self._sinks:
            sink.recorded(trial, shown)
        if shown.fault and shown.fault.fatal and trial.id.runner not in self._broken_runners:
            self._broken_runners[trial.id.runner] = (
                f"runner {trial.id.runner} was stopped: {shown.fault.message}"
            )
            self._warn(self._broken_runners[trial.id.runner])
        return real

    async def _recording_of(self, case: Case, trial: Trial) -> Recording:
        """Documents are read before it is stored, so that reports have their text."""
        read = partial(with_documents, is_named=case.names_file)
        if stored := self._ledger.recall(trial):
            return await read(stored)
        recording, was_crowded = await self._execute(trial)
        try:
            recording = await read(recording)
        finally:
            recording = self._account_for(trial, recording)
        if was_crowded:
            raise _Crowded
        return recording

    async def _execute(self, trial: Trial) -> tuple[Recording, bool]:
        """With whether it timed out in company that `auto` gave it."""
        lanes = self._lanes
        started, had_company = lanes.started, lanes.in_flight > 1
        recording = await self._executor.execute(trial)
        had_company |= lanes.started > started
        return recording, bool(self._pace and had_company and recording.fault and recording.fault.timed_out)

    async def _score(self, job: Job, real: Recording, shown: Recording, vet: Vetting | None) -> Outcome:
        judge = self._judge_of(job.trial.id, vet) if self.plan.judge else None
        grader: Grader | None = partial(run_checks, job.trial) if job.trial.scripts else None
        grader = recorded_checks if job.trial.container else grader
        scorer = partial(score, job.case, job.trial.id, grader=grader, shows_images=self.plan.shows_images)
        outcome = await (
            scorer(shown, judge) if shown is real else score_real_text(scorer, real, shown, judge)
        )
        # With its rubric left out, a trial that had no other check has not passed anything.
        if self.plan.facts.ungraded and outcome.status == "passed" and not job.case.has_checks:
            outcome = replace(outcome, status="ungraded")
        # Evidence quotes the check too, and one against a leak may spell out the key.
        return replace(outcome, scores=scrub(outcome.scores))

    def _judge_of(self, about: TrialId, vet: Vetting | None) -> Judge:
        """It answers also at the ceiling: the trial is paid for, and would be lost without its verdict."""

        async def judge(question: Question) -> Recording:
            return await self._answer(self.plan.question(question, about, "judge"))

        return partial(vet, judge) if vet else judge

    async def _answer(self, question: Trial) -> Recording:
        if (recording := self._ledger.recall(question)) is None:
            recording, was_crowded = await self._execute(question)
            recording = self._account_for(question, recording)
            if was_crowded:
                self._crowded_questions.add(question.id)
        if question.role == "judge" and recording.fault and recording.fault.fatal and not self._broken_judge:
            self._broken_judge = f"the judge ({question.runner.name}) was stopped: {recording.fault.message}"
            self._warn(self._broken_judge)
        return recording

    def _account_for(self, trial: Trial, recording: Recording) -> Recording:
        """Count and keep what was just paid for. The result has the cost of earlier attempts too."""
        self._ceiling.add(recording.usage, is_question=trial.role != "agent")
        recording = self._ledger.with_waste(trial, self._ledger.with_cause_of_miss(trial, recording))
        self._try_store(partial(self._ledger.keep, trial, redacted(recording)))
        return recording

    def _try_store(self, write: Callable[[], None]) -> None:
        """Without a store no new work starts, and what is in flight still reaches the report."""
        try:
            write()
        except StoreError as error:
            if not self.why_stopped:
                self._stopped_by, self.why_stopped = "store", str(error)
                self._warn(f"error: {error}")

    @contextmanager
    def _until_stopped(self) -> Iterator[None]:
        with trio.CancelScope() as scope:
            self._in_flight.add(scope)
            try:
                yield
            finally:
                self._in_flight.remove(scope)

    def _warn(self, message: str) -> None:
        self._tell(lambda sink: sink.warned(message))

    def _tell(self, news: Callable[[Sink], None]) -> None:
        for sink in self._sinks:
            news(sink)

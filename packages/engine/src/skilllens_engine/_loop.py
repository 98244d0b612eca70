"""The one loop: a planner's trials go through an executor and scoring to the sinks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import trio
from msgspec.structs import asdict, replace

from skilllens_records import Fault, NotRun, Outcome, Question, Recording, Report, Trial, TrialId
from skilllens_runners._internal import redacted, run_checks, scrub
from skilllens_scoring import Judge, build_report, score
from skilllens_store import StoreError

from ._ask import as_trial
from ._follow_up import FollowUp
from ._keeper import Keeper
from ._plan import Plan
from ._seams import Executor, Planner, Sink
from ._secrets import score_real_text
from ._spend import Ceiling
from ._subjects import Job


class Loop:
    """The state of one run."""

    def __init__(
        self, plan: Plan, executor: Executor, sinks: Sequence[Sink], keeper: Keeper | None = None
    ) -> None:
        self._plan, self._executor, self._sinks, self._keeper = plan, executor, sinks, keeper
        self._follow_ups = [sink for sink in sinks if isinstance(sink, FollowUp)]
        self._outcomes: list[Outcome] = []
        self._not_run: list[NotRun] = list(plan.facts.not_run)
        self._stopped_runners: dict[str, str] = {}
        self._stopped_judge = ""
        earlier = (keeper.agents_usd, keeper.judge_usd) if keeper else (0, 0)
        self._ceiling = Ceiling(plan.config.max_spend_usd, *earlier)
        self._partial = ""
        self._scope = trio.CancelScope()

    async def run(self, planner: Planner) -> None:
        """Run rounds until the planner has no more, or `interrupt` is called."""
        while not self._partial and (jobs := planner.next_round(self._outcomes, self._not_run)):
            for sink in self._sinks:
                sink.scheduled(len(jobs))
            queue, self._scope = iter(jobs), trio.CancelScope()
            with self._scope:
                async with trio.open_nursery() as workers:
                    for _ in range(min(self._plan.config.concurrency, len(jobs))):
                        workers.start_soon(self._work, queue)
            if self._partial:
                self._write_off(jobs)
        for each in () if self._partial else self._follow_ups:
            with trio.CancelScope() as self._scope:
                await each.follow_up(self._ask_later)
        # What an interrupted trial had used was paid for too.
        for trial, usage in self._executor.abandoned:
            if usage.cost_usd or usage.retry_cost_usd:
                self._account_for(trial, Recording(usage=usage, fault=Fault(self._partial)))

    def unusable(self) -> list[Trial]:
        """The follow-up questions whose replies could not be read."""
        return [self._as_trial(*asked) for each in self._follow_ups for asked in each.unusable()]

    def interrupt(self, reason: str) -> None:
        """Give up the trials in flight. What has been scored can still be reported."""
        self._partial = reason
        self._scope.cancel()

    def _write_off(self, jobs: Sequence[Job]) -> None:
        ended = {outcome.id for outcome in self._outcomes} | {trial.id for trial in self._not_run}
        left = (job.trial.id for job in jobs if job.trial.id not in ended)
        self._not_run += (NotRun(**asdict(id), cause="interrupted", reason=self._partial) for id in left)

    def report(self) -> Report:
        """The report on what has been scored, in plan order."""
        ids = (subject.arms[0].id for subject in self._plan.subjects)
        rank = {(id.skill_name, id.case_name, id.runner): position for position, id in enumerate(ids)}

        def plan_order(each: Outcome | NotRun) -> tuple[int, bool, int, int]:
            case, runner = divmod(rank[each.skill_name, each.case_name, each.runner], len(self._plan.runners))
            return case, each.arm == "baseline", runner, each.repeat_index

        facts = replace(
            self._plan.facts,
            partial=self._partial or self._plan.facts.partial,
            not_run=tuple(sorted(self._not_run, key=plan_order)),
        )
        facts = self._ceiling.with_unscored(facts, self._outcomes)
        return build_report(
            sorted(self._outcomes, key=plan_order), facts, self._plan.config, self._plan.cases
        )

    async def _work(self, queue: Iterator[Job]) -> None:
        for count, job in enumerate(queue):
            # Trials that never wait would keep Ctrl-C from being heard, and yielding after each is slow.
            await (trio.lowlevel.checkpoint_if_cancelled() if count % 50 else trio.lowlevel.checkpoint())
            if self._partial:
                return
            if skipped := self._held_back(job):
                self._not_run.append(skipped)
                for sink in self._sinks:
                    sink.skipped(skipped)
            else:
                await self._attempt(job)

    def _held_back(self, job: Job) -> NotRun | None:
        id = job.trial.id
        is_stored = self._keeper is not None and id in self._keeper.replays
        if is_stored and not job.case.judge:
            return None
        stopped = None if is_stored else self._stopped_runners.get(id.runner)
        # An answer that the judge cannot grade is not worth paying for.
        if reason := stopped or (job.case.judge and self._stopped_judge):
            return NotRun(**asdict(id), cause="fault", reason=reason)
        if reason := self._ceiling.objection:
            return NotRun(**asdict(id), cause="spend_ceiling", reason=reason)
        return None

    async def _attempt(self, job: Job) -> None:
        job = replace(job, trial=self._plan.contents.fill(job.trial))
        trial = job.trial
        real = Recording(fault=Fault(job.case.problem)) if job.case.problem else await self._execute(trial)
        recording = redacted(real)
        for sink in self._sinks:
            sink.recorded(trial, recording)
        if recording.fault and recording.fault.fatal and trial.id.runner not in self._stopped_runners:
            reason = f"runner {trial.id.runner} was stopped: {recording.fault.message}"
            self._stopped_runners[trial.id.runner] = reason
            self._warn(reason)
        outcome = await self._score(job, real, recording)
        self._outcomes.append(outcome)
        if self._keeper:
            self._try_store(partial(self._keeper.keep_outcome, outcome, has_checks=job.case.has_checks))
        for sink in self._sinks:
            sink.scored(outcome)

    async def _score(self, job: Job, real: Recording, shown: Recording) -> Outcome:
        trial = job.trial
        judge = self._judge_of(trial.id) if self._plan.judge else None
        grader = partial(run_checks, trial) if trial.scripts else None
        scorer = partial(score, job.case, trial.id, grader=grader)
        outcome = await (
            scorer(shown, judge) if shown is real else score_real_text(scorer, real, shown, judge)
        )
        # With its rubric left out, a trial that had no other check has not passed anything.
        if self._plan.facts.ungraded and outcome.status == "passed" and not job.case.has_checks:
            outcome = replace(outcome, status="ungraded")
        # Evidence quotes the check too, and one against a leak may spell out the key.
        return replace(outcome, scores=scrub(outcome.scores))

    def _judge_of(self, about: TrialId) -> Judge:
        judge: Judge = partial(self._ask_judge, about)
        for each in self._follow_ups:
            judge = each.vetted(judge)
        return judge

    async def _ask_later(self, about: TrialId, question: Question) -> Recording:
        if reason := self._partial or self._ceiling.objection:
            return Recording(fault=Fault(reason))
        return await self._ask_judge(about, question)

    def _as_trial(self, about: TrialId, question: Question) -> Trial:
        plan = self._plan
        assert plan.judge
        return as_trial(question, about, plan.judge, plan.config, plan.subjects[0].arms[0].hidden)

    async def _ask_judge(self, about: TrialId, question: Question) -> Recording:
        trial = self._as_trial(about, question)
        recording = await self._execute(trial)
        if recording.fault and recording.fault.fatal and not self._stopped_judge:
            self._stopped_judge = f"the judge ({trial.runner.name}) was stopped: {recording.fault.message}"
            self._warn(self._stopped_judge)
        return recording

    async def _execute(self, trial: Trial) -> Recording:
        keeper = self._keeper
        if keeper and (stored := keeper.recall(trial)):
            return stored
        return self._account_for(trial, await self._executor.execute(trial))

    def _account_for(self, trial: Trial, recording: Recording) -> Recording:
        """Count and keep what was just paid for. The result has the cost of earlier attempts too."""
        self._ceiling.add(recording.usage, judge=bool(trial.instructions))
        if keeper := self._keeper:
            recording = keeper.with_waste(trial, keeper.with_cause_of_miss(trial, recording))
            self._try_store(partial(keeper.keep, trial, redacted(recording)))
        return recording

    def _try_store(self, write: Callable[[], None]) -> None:
        """Without a store no new trial starts, and those in flight still reach the report."""
        try:
            write()
        except StoreError as error:
            if not self._partial:
                self._warn(f"error: {error}")
            self._partial = self._partial or str(error)

    def _warn(self, message: str) -> None:
        for sink in self._sinks:
            sink.warned(message)

"""The main job: every case, a fixed number of times or for as long as its comparison is open."""

import signal
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import asdict

from skilllens_records import NotRun, Outcome, Report
from skilllens_scoring._internal import case_results, repeats_needed

from .._execution.open_run import open_run
from .._execution.run import Run
from .._execution.sink import Sink
from .._history.ledger import Keeping
from .._planning.plan import Plan
from .._planning.subjects import Job


async def run(
    plan: Plan,
    *,
    sinks: Sequence[Sink] = (),
    keeping: Keeping | None = None,
    signals: Collection[signal.Signals] = (),
) -> Report:
    """Run the cases of `plan` under trio. The other arguments, and what it raises, are as for `open_run`."""
    async with open_run(plan, sinks=sinks, keeping=keeping, signals=signals) as opened:
        await repeat_cases(opened)
    return opened.report


async def repeat_cases(run: Run, *, first: Collection[tuple[str, str]] = ()) -> None:
    """A first round of every case, starting with the skills and cases named `first`. More follow where a result is open."""
    plan = run.plan
    jobs = plan.first_round()
    if first:
        jobs.sort(key=lambda job: (job.trial.id.skill_name, job.case.name) not in first)
    if plan.config.fail_fast:
        run.listen(_FailFast(run, len(jobs)))
    if jobs:
        await run.trials(jobs)
    if plan.replays is None:
        await retry_expected_failures(run, plan.cases)
        if plan.config.repeat == "auto":
            await _decide_comparisons(run)


class _FailFast(Sink):
    def __init__(self, run: Run, trials: int) -> None:
        self._run, self._left = run, trials
        self._subjects = {subject.key: subject for subject in run.plan.subjects}

    def scored(self, outcome: Outcome) -> None:
        self._left -= 1
        key = outcome.skill_name, outcome.case_name, outcome.runner
        subject = self._subjects[key]
        if self._left < 1 or outcome.arm != "candidate" or outcome.status == "passed" or subject.case.xfail:
            return
        # A case with a threshold has failed only once its other trials cannot save it.
        own = [each for each in self._run.outcomes if _key_of(each) == key]
        still_due = [NotRun(**asdict(outcome.id), cause="interrupted", reason="")] * (
            subject.repeat - len(own)
        )
        (result,) = case_results(own, {key[:2]: subject.case}, still_due)
        if result.status == "failed" or outcome.status == "errored":
            self._run.wind_down(f"--fail-fast stopped it at {key[0]} :: {key[1]}")


def _key_of(outcome: Outcome) -> tuple[str, str, str] | None:
    """That of its subject, for a candidate's."""
    return (outcome.skill_name, outcome.case_name, outcome.runner) if outcome.arm == "candidate" else None


async def retry_expected_failures(run: Run, among: Collection[tuple[str, str]]) -> list[Outcome]:
    """One trial at a time, for as long as each has only passed."""
    drawn = {
        each.key: each.repeat
        for each in run.plan.subjects
        if each.most_alone > each.repeat and each.key[:2] in among
    }
    outcomes = []
    while drawn and not run.why_stopped:
        passes = Counter(_key_of(each) for each in run.outcomes if each.status == "passed")
        due = [
            each for each in run.plan.subjects if passes[each.key] == drawn.get(each.key) != each.most_alone
        ]
        drawn = {each.key: drawn[each.key] + 1 for each in due}
        outcomes += await run.trials(
            [job for each in due for job in each.jobs(range(passes[each.key], drawn[each.key]))]
        )
    return outcomes


async def _decide_comparisons(run: Run) -> None:
    plan = run.plan
    subjects, cases = {subject.key: subject for subject in plan.subjects}, plan.cases
    drawn = {key: subject.repeat for key, subject in subjects.items()}
    while not run.why_stopped:
        more: list[Job] = []
        for key, wanted in repeats_needed(
            [*run.outcomes, *run.not_run], cases, plan.config, plan.facts.shard
        ).items():
            more += subjects[key].jobs(range(drawn[key], wanted))
            drawn[key] = max(wanted, drawn[key])
        if not more:
            return
        await run.trials(more)

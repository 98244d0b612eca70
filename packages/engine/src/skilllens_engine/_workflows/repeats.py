"""The main job: every case, a fixed number of times or for as long as its comparison is open."""

import signal
from collections.abc import Collection, Sequence

from skilllens_records import Report
from skilllens_scoring._internal import repeats_needed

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


async def repeat_cases(run: Run) -> None:
    """A first round of every case. Under `repeat = "auto"`, more follow where a verdict is still open."""
    plan = run.plan
    if jobs := plan.first_round():
        await run.trials(jobs)
    if plan.config.repeat != "auto" or plan.replays is not None:
        return

    subjects, cases = {subject.key: subject for subject in plan.subjects}, plan.cases
    drawn = {key: subject.repeat for key, subject in subjects.items()}
    while not run.why_stopped:
        more: list[Job] = []
        for key, wanted in repeats_needed([*run.outcomes, *run.not_run], cases, plan.config).items():
            more += subjects[key].jobs(range(drawn[key], wanted))
            drawn[key] = max(wanted, drawn[key])
        if not more:
            return
        await run.trials(more)

"""What a run is likely to cost, from what like trials cost before."""

from collections.abc import Collection
from statistics import fmean

from msgspec import Struct

from skilllens_records import TrialId
from skilllens_store import Store

from .._planning.plan import Plan


class Forecast(Struct, frozen=True, kw_only=True):
    """Of the trials that are sure to be needed. An estimate is `None` without a history to go by."""

    resumed_run: str = ""
    stored: int
    fresh: int
    cost_usd: float | None
    seconds: float | None


def forecast(plan: Plan, store: Store, replays: Collection[TrialId], resumed_run: str) -> Forecast:
    history = {runner.name: _History(store, runner.name, runner.model) for runner in plan.runners}
    fresh = [
        job for each in plan.subjects for job in each.jobs(range(each.repeat)) if job.trial.id not in replays
    ]
    parts = [history[job.trial.id.runner].like(job.trial.id, is_judge=False) for job in fresh]
    parts += [
        history[job.trial.id.runner].like(job.trial.id, is_judge=True)
        for job in fresh
        if job.case.rubrics and plan.judge
    ]
    costs, times = ([part[index] for part in parts] for index in (0, 1))
    return Forecast(
        resumed_run=resumed_run,
        stored=sum(each.repeat * len(each.arms) for each in plan.subjects) - len(fresh),
        fresh=len(fresh),
        cost_usd=None if None in costs else sum(filter(None, costs)),
        seconds=None
        if None in times
        else sum(filter(None, times)) / 1000 / max(1, min(plan.config.concurrency, len(fresh))),
    )


class _History:
    def __init__(self, store: Store, runner: str, model: str) -> None:
        self._cases = {
            (skill, case, bool(judge)): (cost, time)
            for skill, case, judge, cost, time in store.averages(runner, model)
        }
        self._overall = {judge: self._mean(judge) for judge in (False, True)}

    def like(self, id: TrialId, *, is_judge: bool) -> tuple[float | None, float | None]:
        """Cost and milliseconds: of this case, or else of an average one."""
        return self._cases.get((id.skill_name, id.case_name, is_judge), self._overall[is_judge])

    def _mean(self, is_judge: bool) -> tuple[float | None, float | None]:
        known = [figures for key, figures in self._cases.items() if key[2] == is_judge]
        costs = [cost for cost, _ in known if cost is not None]
        return fmean(costs) if costs else None, fmean(time for _, time in known) if known else None

"""What a run is likely to cost, from what like trials cost before or else from the size of its prompts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from msgspec import Struct

from skilllens_records import Role, RunnerSettings, Trial, TrialId
from skilllens_runners import find_runner
from skilllens_schema import Case
from skilllens_store import Store

from .._execution.pace import most_at_once
from .._planning.plan import Plan
from .._planning.subjects import Subject
from .estimates import Estimate, Range, by_size

# How far a mean of earlier trials may be from the next: of the same case, and of other cases.
_SAME_CASE, _OTHER_CASES = (0.6, 1.7), (0.3, 3.0)
_START_SECONDS = 5
_FREE = Estimate(Range(0, 0), Range(0, 0))


class PlannedTrials(Struct, frozen=True, kw_only=True):
    """Of one case on one runner, in all its arms."""

    skill_name: str
    case_name: str
    runner: str
    reused: int
    fresh: int
    further: int = 0
    """Those that `--repeat auto` may add."""


class Forecast(Struct, frozen=True, kw_only=True):
    """Before any request. The ranges hold the judge, played users and what `--repeat auto` may add."""

    resumed_run: str = ""
    stored: int
    fresh: int
    further: int = 0
    cost_usd: Range | None
    """`None` if an agent has no price."""
    dearest_usd: float = 0
    """The most that one trial is expected to cost, with its judge."""
    seconds: Range
    basis: Literal["history", "prompt sizes", "history and prompt sizes"] = "history"
    cases: tuple[PlannedTrials, ...] = ()


class _Part(NamedTuple):
    """One kind of work, and how often it is needed at least and at most."""

    estimate: Estimate
    least: int
    most: int


def forecast(plan: Plan, store: Store, replays: Collection[TrialId], resumed_run: str) -> Forecast:
    history, parts, cases = _History(store), list[_Part](), []
    dearest = 0.0
    stored: dict[TrialId, list[int]] = defaultdict(list)
    for id in replays:
        stored[TrialId(id.skill_name, id.case_name, id.runner, id.arm)].append(id.repeat_index)
    for subject in plan.subjects:
        most, counts = plan.config.max_repeat if subject.adaptive else subject.most_alone, [0, 0, 0]
        for trial in subject.arms:
            reused = sum(index < subject.repeat for index in stored[trial.id])
            fresh, at_most = subject.repeat - reused, max(subject.repeat, most) - len(stored[trial.id])
            counts = [sum(pair) for pair in zip(counts, (reused, fresh, at_most - fresh), strict=True)]
            parts += (own := _parts(plan, history, subject, trial, fresh, at_most))
            highs = (each.most * each.estimate.cost_usd.high for each in own if each.estimate.cost_usd)
            dearest = max(dearest, sum(highs) / max(1, at_most))
        skill, case, runner = subject.key
        reused, fresh, further = counts
        cases.append(
            PlannedTrials(
                skill_name=skill, case_name=case, runner=runner, reused=reused, fresh=fresh, further=further
            )
        )
    needed = [part for part in parts if part.most and part.estimate is not _FREE]
    costs = [(part, part.estimate.cost_usd) for part in needed]
    seconds = _total((part, part.estimate.seconds) for part in needed)
    lanes = max(1, min(most_at_once(plan), sum(each.fresh for each in cases)))
    fewest = 1 if plan.config.concurrency == "auto" else lanes
    bases = {part.estimate.is_from_history for part in needed}
    return Forecast(
        resumed_run=resumed_run,
        stored=sum(each.reused for each in cases),
        fresh=sum(each.fresh for each in cases),
        further=sum(each.further for each in cases),
        cost_usd=_total((part, cost) for part, cost in costs if cost)
        if all(cost for _, cost in costs)
        else None,
        dearest_usd=dearest,
        seconds=Range(seconds.low / lanes, seconds.high / fewest + _START_SECONDS),
        basis="history"
        if False not in bases
        else "history and prompt sizes"
        if True in bases
        else "prompt sizes",
        cases=tuple(cases),
    )


def _parts(
    plan: Plan, history: "_History", subject: Subject, trial: Trial, least: int, most: int
) -> list[_Part]:
    case = subject.case
    if case.problem:
        return []
    parts = [_Part(history.estimate(trial.runner, "agent", trial, case), least, most)]
    if plan.judge and (rubrics := sum(each.votes or 1 for each in case.rubrics)):
        parts.append(
            _Part(history.estimate(plan.judge, "judge", trial, case), least * rubrics, most * rubrics)
        )
    return parts


def _total(parts: Iterable[tuple[_Part, Range]]) -> Range:
    ends = [(part.least * each.low, part.most * each.high) for part, each in parts]
    return Range(sum(low for low, _ in ends), sum(high for _, high in ends))


_Means = dict[tuple[str, str, str], tuple[float | None, float]]
"""Dollars and milliseconds, by skill, case and arm."""


class _History:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._means: dict[tuple[str, Role], tuple[_Means, Estimate | None]] = {}

    def estimate(self, agent: RunnerSettings, role: Role, trial: Trial, case: Case) -> Estimate:
        if not find_runner(agent.plugin).capabilities.spends:
            return _FREE
        if (agent.name, role) not in self._means:
            rows = self._store.averages(role, (agent.name, agent.own_name), agent.model)
            means = {(skill, name, arm): (cost, time) for skill, name, arm, cost, time in rows}
            self._means[agent.name, role] = means, _around([*means.values()], _OTHER_CASES) if means else None
        (means, of_any_case), id = self._means[agent.name, role], trial.id
        if own := means.get((id.skill_name, id.case_name, id.arm)) or means.get(
            (id.skill_name, id.case_name, "candidate")
        ):
            return _around([own], _SAME_CASE)
        return of_any_case or by_size(agent, role, trial, case)


def _around(means: Sequence[tuple[float | None, float]], factors: tuple[float, float]) -> Estimate:
    costs, seconds = [cost for cost, _ in means if cost is not None], fmean(time for _, time in means) / 1000
    cost = Range(*(factor * fmean(costs) for factor in factors)) if costs else None
    return Estimate(cost, Range(*(factor * seconds for factor in factors)), is_from_history=True)

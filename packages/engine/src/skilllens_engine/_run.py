"""A plan to a report."""

import signal
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, closing, suppress

from msgspec.structs import replace

from skilllens_records import Origin, Report, RunnerSettings
from skilllens_runners._internal import scrub
from skilllens_store import Store, StoreError
from skilllens_store._internal import Journal

from ._cluster import open_cluster
from ._fingerprint import pair_keys
from ._forecast import forecast
from ._git import GitFailed, head_commit
from ._keeper import Keeper, Keeping, open_journal
from ._local import open_local
from ._loop import Loop
from ._plan import Plan
from ._planners import planner_for
from ._seams import Executor, Sink
from ._signals import interrupting


async def run(
    plan: Plan,
    *,
    sinks: Sequence[Sink] = (),
    keeping: Keeping | None = None,
    signals: Collection[signal.Signals] = (),
) -> Report:
    """Run `plan` under trio. Any of `signals` ends it early, with a report that is marked partial.

    Raises `UserError`, before any request, if a runner cannot start, and `StoreError` if the store cannot be read.
    """
    offline = bool(keeping and keeping.offline)
    needed = () if offline else _agents_needed(plan)
    opening = (
        open_cluster(plan.config, needed)
        if plan.config.scheduler and needed
        else open_local(needed, keep_workspace=plan.config.keep_workspace, sinks=sinks, offline=offline)
    )
    # A signal that comes while the executor closes must not cost the report.
    with ExitStack() as listening:

        async def drive(loop: Loop) -> Report:
            listening.enter_context(interrupting(signals, loop.interrupt))
            await loop.run(planner_for(plan))
            return loop.report()

        async with opening as executor:
            products = {product.name: product for product in plan.facts.products} | executor.products
            plan = replace(plan, facts=replace(plan.facts, products=tuple(products.values())))
            if keeping is None:
                for sink in sinks:
                    sink.started(plan)
                return await drive(Loop(plan, executor, sinks))
            versions = {
                name: f"{each.version} {each.setup_digest}" for name, each in executor.products.items()
            }
            return await _run_kept(plan, executor, sinks, keeping, versions, drive)


def _agents_needed(plan: Plan) -> tuple[RunnerSettings, ...]:
    """No others are opened, so that a run asks for no key that it will not use."""
    if not plan.subjects:
        return ()
    if plan.replays is not None:
        return (plan.judge,) if plan.judge else ()
    return plan.agents


async def _run_kept(
    plan: Plan,
    executor: Executor,
    sinks: Sequence[Sink],
    keeping: Keeping,
    versions: Mapping[str, str],
    drive: Callable[[Loop], Awaitable[Report]],
) -> Report:
    store = keeping.store
    with closing(open_journal(plan, keeping, versions, _origin(plan, keeping.origin))) as journal:
        resumed_run = "" if journal.run_id == plan.facts.run_id else journal.run_id
        plan = replace(plan, facts=replace(plan.facts, run_id=journal.run_id))
        keeper = Keeper(keeping, journal, versions, spends=plan.spends)
        keeper.take_stock(plan)
        for sink in sinks:
            sink.started(plan)
        if plan.spends and plan.replays is None:
            expected = forecast(plan, store, keeper.replays, resumed_run)
            for sink in sinks:
                sink.expected(expected)
        loop = Loop(plan, executor, sinks, keeper)
        report = await drive(loop)
        keeper.discard_verdicts(loop.unusable())
        return _finish(store, journal, plan, report, sinks)


def _finish(store: Store, journal: Journal, plan: Plan, report: Report, sinks: Sequence[Sink]) -> Report:
    """The report, with earlier verdicts: rerunning until green is a way to be fooled. It outlives a failing store."""
    pairs = pair_keys(plan.subjects) if plan.replays is None else {}
    fresh = {
        each: pair
        for each in report.verdicts
        if not each.reused and (pair := pairs.get((each.skill_name, each.runner)))
    }
    try:
        earlier = {
            each: tuple(store.verdicts(pair, apart_from=journal.run_id)) for each, pair in fresh.items()
        }
        report = replace(
            report, verdicts=tuple(replace(each, earlier=earlier.get(each, ())) for each in report.verdicts)
        )
        journal.finish(
            report, {pair: each.verdict for each, pair in fresh.items() if each.verdict != "incomplete"}
        )
    except StoreError as error:
        for sink in sinks if str(error) != report.partial else ():
            sink.warned(f"error: {error}")
    return report


def _origin(plan: Plan, given: Origin) -> Origin:
    skills = {
        each.arms[0].id.skill_name: each.arms[0].skill.digest for each in plan.subjects if each.arms[0].skill
    }
    commit = ""
    with suppress(GitFailed):
        commit = head_commit()
    return scrub(replace(given, skills=given.skills or skills, commit=commit))

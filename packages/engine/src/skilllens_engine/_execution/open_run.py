"""Opening a run. Its agents, its store and its ear for Ctrl-C are set up here, once, for every workflow."""

import signal
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager, suppress

from msgspec.structs import replace

from skilllens_records import Origin, RunnerSettings
from skilllens_runners._internal import scratch_folder, scrub
from skilllens_store import Store

from .._baselines.git import GitFailed, head_commit
from .._history.ledger import Keeping, Ledger, open_journal
from .._planning.plan import Plan
from .cluster import open_cluster
from .images import with_images
from .local import open_local
from .run import Run
from .signals import interrupting
from .sink import Executor, Sink


@asynccontextmanager
async def open_run(
    plan: Plan,
    *,
    sinks: Sequence[Sink] = (),
    keeping: Keeping | None = None,
    signals: Collection[signal.Signals] = (),
    opens_all: bool = False,
) -> AsyncIterator[Run]:
    """A run of `plan`, under trio. It has its `report` once the block has ended.

    Without `keeping` its store is a temporary one. Any of `signals` stops it early, and the report is then partial.
    Raises `UserError`, before any request, if an agent cannot start, and `StoreError` if the store cannot be read.
    A run that reuses or resumes opens a model API only when it must, unless it `opens_all`.
    """
    needed = () if keeping and keeping.offline else _agents_needed(plan)
    if plan.config.scheduler and needed and plan.subjects:
        opening = open_cluster(plan.config, needed)
    else:
        offline = bool(keeping and keeping.offline)
        may_be_stored = bool(keeping and (keeping.reuse or keeping.resume)) and not opens_all
        opening = open_local(
            needed,
            keep_workspace=plan.config.keep_workspace,
            sinks=sinks,
            offline=offline,
            may_be_stored=may_be_stored,
        )
    # It outlasts the executor, so that a signal which comes while that closes does not cost the report.
    with ExitStack() as stack:
        async with opening as executor:
            keeping = keeping or Keeping(store=stack.enter_context(temporary_store()))
            run = _begin(await with_images(plan), executor, sinks, keeping, stack)
            stack.enter_context(interrupting(signals, run.stop))
            try:
                yield run
            except BaseException:
                if not run.why_stopped:
                    run.stop("caller", "its workflow did not get to its end")
                raise
            finally:
                run.finish()


@contextmanager
def temporary_store() -> Iterator[Store]:
    """A store that is removed when the block ends."""
    with scratch_folder() as folder, Store(folder, create=True) as store:
        yield store


def _agents_needed(plan: Plan) -> tuple[RunnerSettings, ...]:
    """No others are opened, so that a run asks for no key that it will not use."""
    if (plan.subjects or plan.study) and plan.replays is None:
        return plan.agents
    return (plan.judge,) if plan.judge else ()


def _begin(plan: Plan, executor: Executor, sinks: Sequence[Sink], keeping: Keeping, stack: ExitStack) -> Run:
    products = {product.name: product for product in plan.facts.products} | executor.products
    plan = replace(plan, facts=replace(plan.facts, products=tuple(products.values())))
    versions = {name: f"{each.version} {each.setup_digest}" for name, each in executor.products.items()}

    journal = stack.enter_context(
        closing(open_journal(plan, keeping, versions, _origin(plan, keeping.origin)))
    )
    is_resumed = journal.run_id != plan.facts.run_id
    plan = replace(plan, facts=replace(plan.facts, run_id=journal.run_id))
    ledger = Ledger(keeping, journal, versions, spends=plan.spends, is_resumed=is_resumed)
    ledger.take_stock(plan)

    for sink in sinks:
        sink.started(plan)
    if plan.spends and plan.subjects and plan.replays is None:
        expected = ledger.forecast(plan)
        for sink in sinks:
            sink.expected(expected)
    return Run(plan, executor, sinks, ledger)


def _origin(plan: Plan, given: Origin) -> Origin:
    candidates = (subject.candidate for subject in plan.subjects)
    skills = {trial.id.skill_name: trial.skill.digest for trial in candidates if trial.skill}
    commit = ""
    with suppress(GitFailed):
        commit = head_commit()
    return scrub(replace(given, skills=given.skills or skills, commit=commit))

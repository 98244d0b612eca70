"""All that a run does before its first request."""

from collections.abc import Sequence

from msgspec.structs import replace

from skilllens_runners import Conversation, record
from skilllens_schema import UserError
from skilllens_schema._internal import listing

from .._execution.open_run import open_run
from .._execution.sink import Sink
from .._history.forecast import Forecast
from .._history.ledger import Keeping
from .._planning.plan import Plan
from .._planning.subjects import Subject


class _Silent:
    async def converse(self, conversation: Conversation) -> None:
        """Only the workspace is tried."""


async def dry_run(plan: Plan, *, sinks: Sequence[Sink] = (), keeping: Keeping | None = None) -> Forecast:
    """Raises `UserError` for what would stop the run, or need mending after it. Give it a copy of the store."""
    if plan.facts.unreadable:
        raise UserError(f"some cases could not be read: {listing(plan.facts.unreadable)}")
    problems = []

    async def prepare(subject: Subject) -> None:
        alone = replace(plan.contents.fill(subject.candidate), follow_ups=(), user=None)
        if fault := (await record(_Silent(), alone)).fault:
            problems.append(f"{subject.skill_name} :: {subject.case.name}: {fault.message}")

    async with open_run(plan, sinks=sinks, keeping=keeping, opens_all=True) as run:
        expected = run.forecast()
        broken = (each for each in run.plan.subjects if each.candidate.container and each.case.problem)
        problems += (f"{each.skill_name} :: {each.case.name}: {each.case.problem}" for each in broken)
        prepared = (
            each for each in run.plan.subjects if each.case.git or each.case.setup or each.candidate.requires
        )
        await run.each([each for each in prepared if not each.case.problem], prepare)
    if problems:
        raise UserError("\n".join(sorted(set(problems))))
    return expected

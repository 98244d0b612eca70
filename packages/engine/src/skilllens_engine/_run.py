"""A plan to a report."""

from collections.abc import Sequence

from msgspec.structs import replace

from skilllens_records import Report

from ._local import open_local
from ._loop import Loop
from ._plan import Plan
from ._planners import FixedRepeats
from ._seams import Sink


async def run(plan: Plan, *, sinks: Sequence[Sink] = ()) -> Report:
    """Run `plan` under trio. Raises `UserError`, before any request, if a runner cannot start."""
    async with open_local(plan.agents, keep_workspace=plan.config.keep_workspace, sinks=sinks) as executor:
        plan = replace(plan, facts=replace(plan.facts, products=tuple(executor.products.values())))
        for sink in sinks:
            sink.started(plan)
        loop = Loop(plan, executor, sinks)
        await loop.run(FixedRepeats(plan))
    return loop.report()

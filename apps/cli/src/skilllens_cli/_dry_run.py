"""`run --dry-run`: what a run would do."""

from functools import partial

import trio

from skilllens_engine import Keeping, Plan, dry_run

from ._exit import Exit
from ._progress import forecast_line
from ._tables import show_json, show_table
from ._terminal import show, tell


def rehearse(plan: Plan, keeping: Keeping, *, as_json: bool) -> Exit:
    for warning in plan.warnings:
        tell(warning)
    forecast = trio.run(partial(dry_run, plan, keeping=keeping))
    if as_json:
        show_json(forecast)
        return Exit.OK
    rows = (
        (
            each.skill_name,
            each.case_name,
            each.runner,
            each.reused,
            f"{each.fresh} to {each.fresh + each.further}" if each.further else each.fresh,
        )
        for each in forecast.cases
    )
    show_table(("Skill", "Case", "Runner", "Reused", "To run"), rows)
    show(f"\n{forecast_line(forecast)}\nThis was a dry run: nothing was sent, stored or written.")
    return Exit.OK

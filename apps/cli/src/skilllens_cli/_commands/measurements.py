"""`skill-lens measurements`."""

import os
from typing import Annotated

from cyclopts import Parameter

from skilllens._internal import open_store
from skilllens_schema import UserError, find_skills
from skilllens_schema._internal import one_skill
from skilllens_scoring import measure

from .._stores import AsJson, StoreFolder
from .._tables import show_json, show_table


def command(
    skill: Annotated[str, Parameter(help="A skill's name or folder.")],
    /,
    *,
    store: StoreFolder = None,
    json: AsJson = False,
) -> None:
    with open_store(store) as opened:
        known = {name for run in opened.runs() for name in run.origin.skills}
        found = find_skills([one_skill(skill)]) if skill not in known and os.path.exists(skill) else ()
        name = found[0].name if len(found) == 1 else skill
        if name not in known:
            raise UserError(
                f"the store has no run of a skill {name!r}; it has: {', '.join(sorted(known)) or 'none'}"
            )
        measured = measure(opened.observations(name))
    if json:
        return show_json({"skill_name": name, "measurements": measured})
    rows = (
        (
            *(each.case_name, each.skill_version.removeprefix("sha256:")[:10], each.runner),
            each.model or f"unresolved {each.requested_model}",
            f"{each.passes}/{each.n}" + (f" ({each.partial} partial)" if each.partial else ""),
            *(f"{each.pass_rate:.0%}", f"{each.ci[0]:.0%} to {each.ci[1]:.0%}", each.guidance or "too few"),
        )
        for each in measured
    )
    return show_table(
        ("Case", "Version", "Runner", "Model", "Passed", "Rate", "95% interval", "Enough for"), rows
    )

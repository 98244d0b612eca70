"""`skill-lens composability`."""

from typing import Annotated

from cyclopts import Parameter, validators

from skilllens_authoring import composability
from skilllens_schema._internal import counted

from .._agent import named_skill
from .._evidence import Evidence
from .._stores import AsJson
from .._tables import show_json, show_table
from .._terminal import show


def command(
    *,
    skill: Annotated[str, Parameter(metavar="NAME", help="The skill's name.")],
    window: Annotated[
        int | None,
        Parameter(
            metavar="N", help="Read only the newest N sessions.", validator=validators.Number(gte=1, lt=2**63)
        ),
    ] = None,
    json: AsJson = False,
    evidence: Evidence | None = None,
) -> None:
    name, _ = named_skill(skill, None)
    with (evidence or Evidence()).read([name], queries=False, sessions=True, required=True) as usage:
        found = composability(usage, name, window)
    if json:
        return show_json(found)
    if found.pairs:
        rows = (
            (
                pair.skill_b,
                pair.co_occurrence_count,
                f"{pair.conflict_score:.2f}",
                pair.conflict_reason or "none",
            )
            for pair in found.pairs
        )
        show_table(("Used with", "Sessions", "Score", "Conflict"), rows)
        show("\n")
    if not found.total_sessions_analyzed:
        return show("No session used this skill, so nothing was compared.")
    return show(
        f"{counted(found.conflict_count, 'conflict')} in {counted(found.total_sessions_analyzed, 'session')} that used the skill"
    )

"""Checks that ask the agent to hold back. An agent that does nothing rightly passes them."""

import re

from skilllens_schema import Assertion, Case, Criterion
from skilllens_schema._internal import NO_SKILL

_BANS = ("not_contains", "not_regex", "file-absent", "file-unchanged")
# The statement's own verb is what is denied, after a subject of a few words.
_HOLDING_BACK = re.compile(
    r"\W*((no|nothing|none)\b|(\w+\W+){0,3}?"
    r"((do|does|did|is|are|was|must|should)( not|n['\u2019]t)|never|avoids?|refrains?|\w+s no(thing)?)\b)"
    r"(?! (more|less|fewer|longer|shorter|later)\b)",
    re.IGNORECASE,
)


def is_a_ban(criterion: Criterion) -> bool:
    """By its words, which is a guess."""
    return criterion.negated or bool(_HOLDING_BACK.match(criterion.text))


def asks_only_for_restraint(case: Case) -> bool:
    bans: list[bool] = []
    for part in case.parts:
        bans += map(_forbids, part.assertions)
        bans += map(is_a_ban, part.judge.criteria if part.judge else ())
        bans += [False] * len(part.scripts)
        if claims := part.trajectory:
            demands = claims.called or claims.order or claims.call_args or claims.did or claims.in_order
            bans.append(not demands and claims.skill_triggered in (None, False, NO_SKILL))
    return bool(bans) and all(bans)


def _forbids(assertion: Assertion) -> bool:
    if parts := assertion.options.get("assertions"):
        return assertion.negated or all(map(_forbids, parts))
    return (assertion.kind in _BANS or assertion.options.get("max") == 0) != assertion.negated

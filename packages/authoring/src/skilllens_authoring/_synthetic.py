"""Routing cases that a model drafts from `SKILL.md`."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Annotated, Any, Literal

from msgspec import Struct

from skilllens_schema import Skill

from ._drafting import Drafter, DraftFailed, about, draft, each_like, sound
from ._installed import installed_skills
from ._routing import RoutingCase, invocation_type
from ._usage.queries import MAX_QUERY_CHARS, folded

_POSITIVE_SHARES = {"explicit": 0.2, "implicit": 0.4, "contextual": 0.4}
_NEGATIVE_SHARES = {"sibling": 0.4, "near_miss": 0.4, "unrelated": 0.2}
_MAX_SIBLINGS = 20

_WRITE = """\
You write test queries that show whether an AI agent picks a skill at the right moments. Write as many of each \
kind as "wanted" says, as real users type: varied in length and tone, each a request that stands alone.

These should make the agent use the skill:
- explicit: names the skill.
- implicit: asks for its work in a few plain lower-case words, without naming it.
- contextual: asks for its work amid names, dates, files or other background, without naming it.

These should not:
- sibling: belongs to one of the sibling skills.
- near_miss: shares words or a subject with the skill, but needs something else.
- unrelated: has nothing to do with it."""
_PRUNE = """\
You review test queries that show whether an AI agent picks a skill at the right moments. List the numbers of \
those worth keeping, best first. Leave out any that is unnatural, mislabelled, open to both readings, or a \
rewording of another. Keep at least "wanted_each_side" that should trigger and as many that should not, if you can."""


class _Query(Struct):
    kind: Literal["explicit", "implicit", "contextual", "sibling", "near_miss", "unrelated"]
    query: str


class _Draft(Struct):
    queries: Annotated[list[Any], each_like(_Query)]


class _Kept(Struct):
    keep: list[int]


Candidate = tuple[str, str]
"""A query's kind, and the query."""


def draft_routing(
    skill: Skill, drafter: Drafter, *, most: int = 50, negatives: bool = True
) -> list[RoutingCase]:
    """Up to `most` queries a side. Only the skill, and its siblings' names and descriptions, are sent."""
    siblings = _siblings(skill) if negatives else {}
    against = _NEGATIVE_SHARES if siblings else {"near_miss": 0.8, "unrelated": 0.2}
    sides = [_POSITIVE_SHARES, against] if negatives else [_POSITIVE_SHARES]
    wanted = {kind: count for shares in sides for kind, count in quotas(shares, 2 * most).items()}
    material = {"skill": about(skill), "sibling_skills": siblings, "wanted": wanted}
    drafted = draft(drafter, _WRITE, material, _Draft, partial(_usable, skill.name, negatives))
    credit = drafter.name
    by_side = [[each for each in drafted if (each[0] in _POSITIVE_SHARES) is side] for side in (True, False)]
    kept = _prune(skill, drafter, drafted, most) if max(map(len, by_side)) > most else drafted
    chosen: list[Candidate] = []
    for shares, side in zip(sides, by_side, strict=False):
        pruned = [each for each in kept if each in side]
        chosen += _choose(
            pruned if len(pruned) >= most else list(dict.fromkeys([*pruned, *side])), shares, most
        )
    return [
        RoutingCase(
            query=query,
            should_trigger=kind in _POSITIVE_SHARES,
            invocation_type=invocation_type(query, skill.name) if kind in _POSITIVE_SHARES else "negative",
            source="synthetic",
            drafted_by=credit,
        )
        for kind, query in chosen
    ]


def quotas(shares: Mapping[str, float], total: int) -> dict[str, int]:
    """Whole numbers that add up to `total`, by largest remainder."""
    counts = {kind: int(share * total) for kind, share in shares.items()}
    for kind in sorted(shares, key=lambda kind: counts[kind] - shares[kind] * total)[
        : total - sum(counts.values())
    ]:
        counts[kind] += 1
    return counts


def _siblings(skill: Skill) -> dict[str, str]:
    beside = sorted(path.parent for path in skill.folder.resolve().parent.glob("*/SKILL.md"))
    others = (each for each in installed_skills(beside or [skill.folder]).values() if each.name != skill.name)
    return {each.name: each.description for each in islice(others, _MAX_SIBLINGS)}


def _usable(skill: str, negatives: bool, reply: _Draft) -> list[Candidate]:
    found: dict[str, Candidate | None] = {}
    for entry in sound(reply.queries, _Query):
        query, fires = entry.query.strip(), entry.kind in _POSITIVE_SHARES
        if 0 < len(query) <= MAX_QUERY_CHARS and (fires or negatives):
            key = folded(query)
            first = found.setdefault(key, (invocation_type(query, skill) if fires else entry.kind, query))
            # A query that the model put on both sides has no label.
            found[key] = first if first and (first[0] in _POSITIVE_SHARES) is fires else None
    usable = list(filter(None, found.values()))
    sides = {kind in _POSITIVE_SHARES for kind, _ in usable}
    if True not in sides or (negatives and False not in sides):
        raise ValueError(f"it has no usable query that should{' not' * (True in sides)} trigger")
    return usable


def _prune(skill: Skill, drafter: Drafter, drafted: Sequence[Candidate], most: int) -> list[Candidate]:
    numbered = dict(enumerate(drafted, 1))
    queries = [
        {"number": number, "query": query, "should_trigger": kind in _POSITIVE_SHARES}
        for number, (kind, query) in numbered.items()
    ]
    material = {"skill": about(skill), "wanted_each_side": most, "queries": queries}
    try:
        numbers = draft(drafter, _PRUNE, material, _Kept, lambda reply: dict.fromkeys(reply.keep))
    except DraftFailed as error:
        warnings.warn(f"the draft is used unpruned: {error}", stacklevel=3)
        return []
    return [numbered[number] for number in numbers if number in numbered]


def _choose(pool: Sequence[Candidate], shares: Mapping[str, float], most: int) -> list[Candidate]:
    """Each kind gets its share while it has queries. The others fill what is left."""
    room, within, beyond = Counter(quotas(shares, most)), list[Candidate](), list[Candidate]()
    for each in pool:
        room[each[0]] -= 1
        (within if room[each[0]] >= 0 else beyond).append(each)
    return [*within, *beyond][:most]

"""Routing cases: queries that should, or should not, make an agent reach for a skill."""

import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import chain, zip_longest
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from ._redaction import EMAIL
from ._usage import Usage
from ._usage.history import Logged

InvocationType = Literal["explicit", "implicit", "contextual", "negative"]

_MIN_DISTANCE = 0.3
_UNFINISHED = re.compile(r"TODO(?:\(skill-lens\))+")
_DATE_WORD = re.compile(
    r"\b(?:today|tomorrow|yesterday|tonight|(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april"
    r"|june|july|august|september|october|november|december|(?:next|last) (?:week|month|year)|q[1-4])\b",
    re.IGNORECASE,
)
_FILE_OR_ADDRESS = re.compile(rf"\w\.[A-Za-z][A-Za-z0-9]{{1,4}}\b|\w@\w|{re.escape(EMAIL)}")
_CAPITALISED = re.compile(r"\b[A-Z][a-z]{2,}\b")
_ACRONYM_OR_NUMBER = re.compile(r"\b[A-Z]{2,}\b|\d{2,}")


class RoutingCase(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One entry of `routing.json`."""

    query: str
    should_trigger: bool
    invocation_type: InvocationType | None = None
    source: Literal["log", "synthetic", "blended"] | None = None
    created_at: str = ""
    """When the query was first logged. Never the time of generation, so that a rerun gives the same bytes."""
    drafted_by: str = ""
    note: str = ""

    def __post_init__(self) -> None:
        # With this marker anywhere in it, the whole file would be refused as unfinished.
        force_setattr(self, "query", _UNFINISHED.sub("TODO", self.query))


def invocation_type(query: str, skill: str) -> InvocationType:
    """How a query that should trigger `skill` asks for it."""
    text, name = query.lower(), skill.lower()
    parts = set(filter(None, name.split("-")))
    if name in text or name.replace("-", "") in text or parts <= set(re.findall(r"[^\W_]+", text)):
        return "explicit"
    words = len(query.split())
    has_detail = any(pattern.search(query) for pattern in (_CAPITALISED, _DATE_WORD, _FILE_OR_ADDRESS))
    return (
        "contextual"
        if words > 15 or has_detail or (words >= 10 and _ACRONYM_OR_NUMBER.search(query))
        else "implicit"
    )


def routing_from_usage(
    usage: Usage, skill: str, *, most: int = 50, seed: int = 42, negatives: bool = True, pad: bool = True
) -> list[RoutingCase]:
    """Up to `most` logged queries a side. With `pad`, stock prompts make up for missing negatives."""
    cases = [_logged(each, invocation_type(each.query, skill)) for each in usage.positives(skill, seed, most)]
    if not negatives:
        return cases
    others = [_logged(each, "negative") for each in usage.negatives(skill, seed, most)]
    taken = {case.query for case in (*cases, *others)}
    off_topic = files(__package__).joinpath("stock_negatives.txt").read_text(encoding="utf-8").splitlines()
    stock = [query for query in off_topic if pad and query not in taken]
    padding = [
        RoutingCase(
            query=query,
            should_trigger=False,
            invocation_type="negative",
            source="synthetic",
            note="a stock prompt",
        )
        for query in stock[: max(0, len(cases) - len(others))]
    ]
    return [*cases, *others, *padding]


def _logged(logged: Logged, kind: InvocationType) -> RoutingCase:
    return RoutingCase(
        query=logged.query,
        should_trigger=kind != "negative",
        invocation_type=kind,
        source="log",
        created_at=logged.time,
        note="the agent may have used the skill here; check this label" if logged.doubtful else "",
    )


def blend(logged: Sequence[RoutingCase], drafted: Sequence[RoutingCase]) -> list[RoutingCase]:
    """All of `logged`, and up to as many of `drafted` that resemble none of them."""
    from rapidfuzz.distance.Levenshtein import normalized_distance

    known = [case.query.lower() for case in logged]
    novel = [
        replace(case, source="blended")
        for case in drafted
        if all(normalized_distance(case.query.lower(), other) >= _MIN_DISTANCE for other in known)
    ]
    # The sides take turns, and the one that the logs lack most goes first.
    first = 2 * sum(case.should_trigger for case in logged) <= len(logged)
    sides = ([case for case in novel if case.should_trigger is side] for side in (first, not first))
    return [*logged, *list(filter(None, chain.from_iterable(zip_longest(*sides))))[: len(logged)]]

"""Read the judge's reply."""

import json
import re
from collections.abc import Mapping
from typing import Annotated

import msgspec

from skilllens_records import Check
from skilllens_schema import Criterion

from ._checks import listing

_OBJECT_START = re.compile(r'\{\s*"')
# Models put raw line breaks inside the evidence that they quote.
_DECODER = json.JSONDecoder(strict=False)


class Unreadable(Exception):
    """The reply is not one verdict for each statement."""


class _Verdict(msgspec.Struct):
    id: str
    passed: bool
    evidence: str | None = None
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    settled: bool | None = None


class _Reply(msgspec.Struct):
    checks: list[_Verdict]


def read_verdicts(reply: str, criteria: Mapping[str, Criterion]) -> list[Check]:
    """One check for each of the criteria, which are keyed by id, in their order."""
    ids = list(criteria)
    try:
        verdicts = msgspec.convert(_only_object(reply), _Reply).checks
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Unreadable(f"its JSON has the wrong shape: {error}") from None
    given = [verdict.id for verdict in verdicts]
    if sorted(given) != sorted(ids):
        raise Unreadable(f"it has verdicts for {listing([*map(ascii, given)])}, not exactly {listing(ids)}")
    by_id = {verdict.id: verdict for verdict in verdicts}
    return [_as_check(by_id[id_], criteria[id_]) for id_ in ids]


def settled_ids(reply: str) -> set[str]:
    """Of a reply that `read_verdicts` took: the verdicts that no missing material could change."""
    return {verdict.id for verdict in msgspec.convert(_only_object(reply), _Reply).checks if verdict.settled}


def is_finished(reply: str) -> bool:
    """Whether the reply is verdicts with evidence and nothing else, such as an error that quotes the agent."""
    try:
        verdicts = msgspec.json.decode(reply.strip().strip("`").removeprefix("json"), type=_Reply).checks
    except (ValueError, RecursionError):
        return False
    return all((verdict.evidence or "").strip() for verdict in verdicts)


def _only_object(reply: str) -> object:
    start = _OBJECT_START.search(reply)
    if start is None:
        raise Unreadable("it holds no JSON object")
    try:
        found, end = _DECODER.raw_decode(reply, start.start())
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"its JSON is broken: {error}") from None
    if _OBJECT_START.search(reply, end):
        raise Unreadable("it holds more than one JSON object")
    return found


def _as_check(verdict: _Verdict, criterion: Criterion) -> Check:
    # JSON can escape half a surrogate pair, which no report could encode.
    evidence = (verdict.evidence or "").strip().encode(errors="replace").decode()
    score = verdict.score if criterion.graded else None
    met = verdict.passed != criterion.negated if score is None else score == 1
    if not evidence:
        given = "passed" if verdict.passed else "failed"
        met, score, evidence = (
            False,
            None,
            f"recorded as failed: the judge {given} {verdict.id} with no evidence",
        )
    text = f"Not: {criterion.text}" if criterion.negated else criterion.text
    return Check(verdict.id, met, evidence, text, criterion.weight, criterion.required, score)

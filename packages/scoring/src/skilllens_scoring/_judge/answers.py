"""Read the judge's reply."""

from collections.abc import Collection, Mapping
from typing import Annotated

import msgspec

from skilllens_records import Check
from skilllens_schema import Criterion
from skilllens_schema._internal import listing

from .asking import Unreadable, only_object


class _Line(msgspec.Struct):
    id: str
    passed: bool
    evidence: str | None = None
    score: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    settled: bool | None = None


class _Reply(msgspec.Struct):
    checks: list[_Line]


def read_verdicts(reply: str, criteria: Mapping[str, Criterion]) -> list[Check]:
    """One check for each of the criteria, which are keyed by id, in their order."""
    ids = list(criteria)
    verdicts = only_object(reply, _Reply).checks
    given = [verdict.id for verdict in verdicts]
    if sorted(given) != sorted(ids):
        raise Unreadable(f"it has verdicts for {listing([*map(ascii, given)])}, not exactly {listing(ids)}")
    by_id = {verdict.id: verdict for verdict in verdicts}
    return [_as_check(by_id[id_], criteria[id_]) for id_ in ids]


def unsettled_ids(reply: str, in_doubt: Collection[str]) -> list[str]:
    """Of a reply that `read_verdicts` took: the verdicts that missing material could change.

    Those `in_doubt` count only if the judge says that it could not.
    """
    verdicts = only_object(reply, _Reply).checks
    return [
        each.id for each in verdicts if each.settled is False or (each.id in in_doubt and not each.settled)
    ]


def is_finished(reply: str) -> bool:
    """Whether the reply is verdicts with evidence and nothing else, such as an error that quotes the agent."""
    try:
        verdicts = msgspec.json.decode(reply.strip().strip("`").removeprefix("json"), type=_Reply).checks
    except (ValueError, RecursionError):
        return False
    return all((verdict.evidence or "").strip() for verdict in verdicts)


def lacks_evidence(reply: str) -> bool:
    try:
        return not all((line.evidence or "").strip() for line in only_object(reply, _Reply).checks)
    except Unreadable:
        return False  # `read_verdicts` says what is wrong with it.


def _as_check(verdict: _Line, criterion: Criterion) -> Check:
    evidence = (verdict.evidence or "").strip()
    score = verdict.score if criterion.graded else None
    met = verdict.passed != criterion.negated if score is None else score >= criterion.pass_mark
    if not evidence:
        given = "passed" if verdict.passed else "failed"
        met, score, evidence = (
            False,
            None,
            f"recorded as failed: the judge {given} {verdict.id} with no evidence",
        )
    text = f"Not: {criterion.text}" if criterion.negated else criterion.text
    return Check(verdict.id, met, evidence, text, criterion.weight, criterion.required, score)

"""The majority of several readings by one judge."""

from collections.abc import Sequence
from math import fsum
from statistics import median

from msgspec.structs import replace

from skilllens_records import Check, Score

from .._checks.tally import tally


def majority(readings: Sequence[Score], ids: Sequence[str]) -> Score:
    """A statement needs more than half of all the votes, so a reading that errored can leave it undecided."""
    checks, undecided = [], []
    for id in ids:
        cast = [check for reading in readings for check in reading.checks if check.id == id]
        if decided := _decided(cast, len(readings)):
            checks.append(decided)
        else:
            why = next(reading.detail for reading in readings if reading.errored)
            undecided.append(f"{id} has no majority of {len(readings)} votes: {why}")
    costs = [reading.cost_usd for reading in readings]
    return replace(
        tally("judge", checks, undecided),
        setup_fault=any(reading.setup_fault for reading in readings),
        cost_usd=None if None in costs else fsum(filter(None, costs)),
        cost_note=next((reading.cost_note for reading in readings if reading.cost_note), ""),
    )


def _decided(cast: Sequence[Check], asked: int) -> Check | None:
    ayes, noes = ([check for check in cast if check.passed is side] for side in (True, False))
    if 2 * len(winners := max(ayes, noes, key=len)) <= asked:
        return None
    scores = [check.score for check in winners if check.score is not None]
    split = f"split {len(ayes)} for, {len(noes)} against: " if ayes and noes else ""
    first = winners[0]
    return replace(
        first,
        evidence=split + first.evidence,
        score=median(scores) if scores else None,
        votes=(len(ayes), len(noes)),
    )

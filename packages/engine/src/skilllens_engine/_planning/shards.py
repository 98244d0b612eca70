"""Splitting a run by skill, so that the parts add up to what one job would find."""

import hashlib
from collections import Counter

from msgspec.structs import replace

from skilllens_records import Shard

from .._history.fingerprint import plan_key
from .._history.outline import outline_of
from .plan import Plan


def shard_of(whole: Plan, index: int, count: int, attempt: str = "") -> Plan:
    """Every job works out the same split: the largest skill first, each to the shard that has least."""
    sizes = Counter[str]()
    for subject in whole.subjects:
        sizes[subject.skill_name] += subject.repeat * len(subject.arms)
    loads, owners = dict.fromkeys(range(1, min(count, len(sizes)) + 1), 0), dict.fromkeys(sizes, 0)
    for skill, size in sizes.most_common():
        owners[skill] = min(loads, key=loads.__getitem__)
        loads[owners[skill]] += size
    compared = {(each.skill_name, each.candidate.id.runner) for each in whole.subjects if each.is_compared}
    shard = Shard(
        index=index,
        count=count,
        plan=_name_of(whole),
        attempt=attempt,
        skills=owners,
        comparisons=len(compared),
    )
    own = tuple(each for each in whole.subjects if owners[each.skill_name] == index)
    return replace(
        whole, subjects=own, judge=whole.judge if own else None, facts=replace(whole.facts, shard=shard)
    )


def _name_of(whole: Plan) -> str:
    """Of the trials, their checks, the judge and the gate. The ceiling is each job's own."""
    outline = outline_of(whole)
    settings = outline.settings | {"max_spend_usd": None}
    checks = [(each.checks, each.case.get("threshold"), each.case.get("xfail")) for each in outline.cases]
    described = (plan_key(whole.subjects, []), checks, settings, whole.facts.judge)
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]

"""What an edit can have affected: the difference between two plans."""

import hashlib

import msgspec
from msgspec.structs import replace

from skilllens_schema import Location

from .._baselines.base_config import bearing_on
from .._history.fingerprint import fingerprint
from .plan import Plan

Signatures = dict[tuple[str, str], bytes]
"""By skill and case: a digest of all that can change its result."""


def signatures(plan: Plan) -> Signatures:
    found: Signatures = {}
    skills = {subject.skill_name for subject in plan.subjects}
    settings = {name: repr(bearing_on(plan.config, name)).encode() for name in skills}
    for subject in plan.subjects:
        key, case = subject.key[:2], replace(subject.case, location=Location(""))
        parts = (
            found.get(key, settings[key[0]]),
            msgspec.json.encode(case, enc_hook=repr),
            *map(fingerprint, subject.arms),
        )
        found[key] = hashlib.sha256(b"".join(parts)).digest()
    return found


def affected(plan: Plan, edited: set[tuple[str, str]]) -> Plan:
    """Only these cases. A comparison is of a whole skill, whose other trials the store has."""
    skills = {skill for skill, _ in edited}
    compares = bool(plan.config.baseline_kind)
    kept = tuple(
        each for each in plan.subjects if each.key[:2] in edited or (compares and each.skill_name in skills)
    )
    others = sorted({each.skill_name for each in plan.subjects} - skills)
    facts = replace(plan.facts, unchanged_skills=(*plan.facts.unchanged_skills, *others))
    # A skill's bar is for all of its cases.
    in_part = {skill for skill, _ in plan.cases.keys() - {each.key[:2] for each in kept}}
    bars = {name: bar for name, bar in plan.config.per_skill_min.items() if name not in in_part}
    return replace(plan, subjects=kept, facts=facts, config=replace(plan.config, per_skill_min=bars))

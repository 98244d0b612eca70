"""Whether related skills compete for the same requests. Field names are the keys of the command's JSON."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, takewhile
from typing import Literal

from msgspec import Struct

from skilllens_schema import Skill, UserError

from ._sessions import now
from ._surfaces import Suspicion, surface_of, suspicion
from ._usage import Usage
from ._usage.history import bare_name

_SHOWN_QUERIES = 10
_MAX_MEMBERS = 1_000


class Member(Struct, frozen=True):
    skill_name: str
    skill_path: str | None
    positive_query_count: int
    ready: bool


class Overlap(Struct, frozen=True):
    skill_a: str
    skill_b: str
    overlap_pct: float
    shared_query_count: int
    shared_queries: list[str]
    consolidation_pressure: Literal["high", "medium", "low"]


class Workflow(Struct, frozen=True):
    workflow_name: str
    source_skill: str


class Proposal(Struct, frozen=True):
    parent_skill_name: str
    workflows: list[Workflow]


class ColdStart(Struct, frozen=True):
    candidate: bool
    analyzed_skills: int
    suspicious_pair_count: int
    pairs: list[Suspicion]


class FamilyOverlap(Struct, frozen=True, kw_only=True, omit_defaults=True):
    members: list[Member]
    pairs: list[Overlap]
    overlap_count: int
    overlap_density: float
    consolidation_candidate: bool
    refactor_proposal: Proposal | None = None
    cold_start_suspicion: ColdStart
    recommendation: str
    generated_at: str


def family_overlap(
    usage: Usage,
    installed: Mapping[str, Skill],
    *,
    names: Sequence[str] = (),
    prefix: str = "",
    parent: str = "",
    min_overlap: float = 0.3,
    min_shared: int = 2,
) -> FamilyOverlap:
    """Compare the skills with these `names`, or else all with this `prefix`. Raises `UserError`."""
    files = {bare_name(name): skill for name, skill in installed.items()}
    family = _family([*files, *usage.trigger_counts()], names, prefix)
    sizes, pairs = _overlaps(usage, family, min_overlap, min_shared)
    members = [
        Member(
            name, str(files[name].folder) if name in files else None, sizes[name], sizes[name] >= min_shared
        )
        for name in family
    ]
    ready = sum(member.ready for member in members)
    cold = _cold_start({name: files[name] for name in family if name in files}, len(family), ready)
    is_candidate = len(family) >= 3 and ready >= 2 and len(pairs) >= 2
    proposal = _proposal(family, prefix.lower(), parent) if is_candidate else None
    return FamilyOverlap(
        members=members,
        pairs=pairs,
        overlap_count=len(pairs),
        overlap_density=len(pairs) / (len(family) * (len(family) - 1) / 2),
        consolidation_candidate=is_candidate,
        refactor_proposal=proposal,
        cold_start_suspicion=cold,
        recommendation=_recommendation(proposal, pairs, ready, cold),
        generated_at=now(),
    )


def _family(known: Sequence[str], names: Sequence[str], prefix: str) -> list[str]:
    family = sorted({*map(bare_name, names)} or {name for name in known if name.startswith(prefix.lower())})
    if len(family) < 2:
        raise UserError(f"a family needs two or more skills; found: {', '.join(family) or 'none'}")
    if len(family) > _MAX_MEMBERS:
        raise UserError(f"{len(family):,} skills are past the limit of {_MAX_MEMBERS:,} in a family")
    return family


def _overlaps(
    usage: Usage, family: list[str], min_overlap: float, min_shared: int
) -> tuple[Counter[str], list[Overlap]]:
    sizes, shared = Counter[str](), Counter[tuple[str, str]]()
    examples = defaultdict[tuple[str, str], list[str]](list)
    for query, skills in usage.shared_positives(set(family)):
        sizes.update(skills)
        for pair in combinations(skills, 2):
            shared[pair] += 1
            examples[pair] += [query] * (shared[pair] <= _SHOWN_QUERIES)
    pairs = [
        Overlap(
            a,
            b,
            share,
            count,
            examples[a, b],
            "high" if share >= 0.6 else "medium" if share >= 0.4 else "low",
        )
        for (a, b), count in sorted(shared.items())
        if (share := count / min(sizes[a], sizes[b])) >= min_overlap and count >= min_shared
    ]
    return sizes, sorted(pairs, key=lambda pair: -pair.overlap_pct)


def _cold_start(skills: Mapping[str, Skill], members: int, ready: int) -> ColdStart:
    surfaces = [surface_of(name, skill) for name, skill in skills.items()]
    pairs = [found for a, b in combinations(surfaces, 2) if (found := suspicion(a, b))]
    pairs.sort(
        key=lambda each: (("high", "medium", "low").index(each.suspicion_level), -each.description_similarity)
    )
    return ColdStart(ready < 2 and len(pairs) >= (1 if members == 2 else 2), len(surfaces), len(pairs), pairs)


def _proposal(family: list[str], prefix: str, parent: str) -> Proposal:
    shared = takewhile(
        lambda words: len(set(words)) == 1, zip(*(name.split("-") for name in family), strict=False)
    )
    stem = prefix or "-".join(words[0] for words in shared)
    workflows = [Workflow(name.removeprefix(stem).lstrip("-_") or name, name) for name in family]
    return Proposal(parent or stem.rstrip("-_") or "family", workflows)


def _recommendation(proposal: Proposal | None, pairs: list[Overlap], ready: int, cold: ColdStart) -> str:
    if proposal:
        return f"These skills share requests. Consider one skill, {proposal.parent_skill_name}, with a workflow each."
    if pairs:
        return "Some requests trigger more than one of these skills. Say in each description what it leaves to the other."
    if ready >= 2:
        return "Usage shows no overlap past the minimums."
    if cold.pairs:
        return "There is too little usage to tell, and some of these skills read alike. Test each pair with the other's queries."
    if cold.analyzed_skills < 2:
        return (
            "Nothing was compared: there is too little usage, and fewer than two SKILL.md files were found."
        )
    return "There is too little usage to tell. The SKILL.md files do not read alike."

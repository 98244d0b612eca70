"""What sessions say about a skill. Field names are the keys of the commands' JSON."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from fractions import Fraction
from typing import Literal

from msgspec import Struct

from ._usage import Usage
from ._usage.history import bare_name

LOG_READY_TRIGGERS = 3
_MANY_ERRORS = 3
_CONFLICT = Fraction(3, 10)


class Readiness(Struct, frozen=True):
    name: str
    trusted_trigger_count: int
    raw_trigger_count: int
    readiness: Literal["log_ready", "cold_start_ready", "telemetry_only"]


class Spread(Struct, frozen=True):
    mean: float
    min: int
    max: int


class SkillStats(Struct, frozen=True):
    skill_name: str
    sessions: int
    turns: Spread | None
    errors: Spread | None
    mean_tool_calls: dict[str, float]
    high_error_sessions: int


class CoUse(Struct, frozen=True, omit_defaults=True):
    skill_a: str
    skill_b: str
    co_occurrence_count: int
    conflict_detected: bool
    conflict_score: float
    conflict_reason: str = ""


class Composability(Struct, frozen=True):
    pairs: list[CoUse]
    total_sessions_analyzed: int
    conflict_count: int
    generated_at: str


class _Tally(Struct):
    count: int = 0
    total: int = 0
    least: int = 0
    most: int = 0

    def add(self, value: int) -> None:
        self.least, self.most = min(self.least, value) if self.count else value, max(self.most, value)
        self.count, self.total = self.count + 1, self.total + value

    @property
    def mean(self) -> Fraction:
        return Fraction(self.total, self.count or 1)

    @property
    def spread(self) -> Spread | None:
        return Spread(float(self.mean), self.least, self.most) if self.count else None


def skill_readiness(usage: Usage, installed: Collection[str]) -> list[Readiness]:
    """Every skill that is installed or was used, the best known first."""
    present = set(map(bare_name, installed))
    counts = dict.fromkeys(present, (0, 0)) | usage.trigger_counts()
    found = (
        Readiness(
            name,
            trusted,
            raw,
            "log_ready"
            if trusted >= LOG_READY_TRIGGERS
            else "cold_start_ready"
            if name in present
            else "telemetry_only",
        )
        for name, (trusted, raw) in counts.items()
    )
    return sorted(found, key=lambda each: (-each.trusted_trigger_count, -each.raw_trigger_count, each.name))


def skill_stats(usage: Usage, skill: str) -> SkillStats:
    """Over the sessions that used the skill."""
    name, turns, errors, troubled = bare_name(skill), _Tally(), _Tally(), 0
    for skills, turn_count, error_count in usage.sessions():
        if name in skills:
            turns.add(turn_count)
            errors.add(error_count)
            troubled += error_count >= _MANY_ERRORS
    tools = {tool: calls / turns.count for tool, calls in usage.tool_calls(skill).items()}
    return SkillStats(skill, turns.count, turns.spread, errors.spread, tools, troubled)


def composability(usage: Usage, skill: str, window: int | None = None) -> Composability:
    """Whether sessions meet more errors with the skill and another than with either. `window` keeps the newest."""
    name, alone, total = bare_name(skill), _Tally(), 0
    together, apart = defaultdict[str, _Tally](_Tally), defaultdict[str, _Tally](_Tally)
    for skills, _, errors in usage.sessions(window):
        total += name in skills
        if skills == {name}:
            alone.add(errors)
        for other in skills - {name}:
            (together if name in skills else apart)[other].add(errors)
    pairs = [
        _pair(skill, other, both, max(alone.mean, apart[other].mean)) for other, both in together.items()
    ]
    pairs.sort(key=lambda pair: (-pair.conflict_score, -pair.co_occurrence_count, pair.skill_b))
    return Composability(pairs, total, sum(pair.conflict_detected for pair in pairs), now())


def _pair(skill: str, other: str, both: _Tally, usual: Fraction) -> CoUse:
    score = min(Fraction(1), max(Fraction(0), (both.mean - usual) / (usual + 1)))
    reason = f"{float(both.mean):.1f} errors a session together, against {float(usual):.1f} apart"
    return CoUse(
        skill, other, both.count, score > _CONFLICT, float(score), reason if score > _CONFLICT else ""
    )


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")

"""The three usage logs. Each function takes one line, and raises `msgspec.DecodeError` for a broken one."""

from collections import Counter
from typing import Annotated

import msgspec
from msgspec import Struct

from .history import Session, Usage
from .queries import as_query

_TRUSTED_SOURCES = {None, "claude_code_replay", "claude_code_repair", "codex_rollout_explicit"}
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Query(Struct, kw_only=True):
    query: str
    timestamp: str | None = None


class _Trigger(_Query, kw_only=True):
    skill_name: str
    triggered: bool = False
    source: str | None = None


class _Telemetry(Struct, kw_only=True):
    skills_triggered: list[str]
    timestamp: str | None = None
    tool_calls: dict[str, _Count] = {}
    assistant_turns: _Count = 0
    errors_encountered: _Count = 0


def read_query(usage: Usage, line: bytes, number: int) -> None:
    row = msgspec.json.decode(line, type=_Query)
    usage.add_query(as_query(row.query), row.timestamp or "")


def read_trigger(usage: Usage, line: bytes, number: int) -> None:
    row = msgspec.json.decode(line, type=_Trigger)
    query, time = as_query(row.query), row.timestamp or ""
    usage.add_query(query, time)
    usage.add_trigger(
        row.skill_name, query, time, reliable=row.source in _TRUSTED_SOURCES, fired=row.triggered
    )


def read_telemetry(usage: Usage, line: bytes, number: int) -> None:
    row = msgspec.json.decode(line, type=_Telemetry)
    usage.add_session(
        Session(
            f"line {number}",
            row.timestamp or "",
            row.assistant_turns,
            row.errors_encountered,
            set(row.skills_triggered),
            Counter(row.tool_calls),
        )
    )

"""The stored versions of a run's skills, as rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from skilllens_records import VersionHistory

from .trials import Version


def history_rows(history: Sequence[VersionHistory], arms: Mapping[Version, set[str]]) -> list[dict[str, Any]]:
    """For each skill that has several versions. `arms` says what this run did with each that it used."""
    versions: dict[str, set[str]] = defaultdict(set)
    for each in history:
        # An empty version is a baseline without the skill.
        versions[each.skill_name] |= {each.skill_version} - {""}
    rows = [
        asdict(each) | {"role": _role(arms.get(_version(each), set())), "dates": _dates(each)}
        for each in history
        if len(versions[each.skill_name]) > 1
    ]
    rows.sort(key=lambda row: (row["last_run_at"], row["role"] == "this run"), reverse=True)
    return sorted(rows, key=lambda row: row["skill_name"])


def _version(each: VersionHistory) -> Version:
    return Version(each.skill_name, each.skill_version, each.runner, each.model)


def _role(arms: set[str]) -> str:
    return "this run" if "candidate" in arms else "its baseline" if arms else ""


def _dates(each: VersionHistory) -> str:
    first, last = each.first_run_at[:10], each.last_run_at[:10]
    return first if first == last else f"{first} to {last}"

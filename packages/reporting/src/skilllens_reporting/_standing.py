"""How a run stands, and what its reader must know before trusting that."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from skilllens_records import Report

_CHANGES = {
    "skill_deleted": "the skill was deleted",
    "skill_excluded": "`paths` or `exclude` now leaves the skill out",
    "case_removed": "the case was removed",
    "case_changed": "the case was changed",
    "cases_unreadable": "its earlier cases do not load, so what changed in them is unknown",
}


class Standing(NamedTuple):
    kind: Literal["passed", "failed", "unfinished", "ungraded"]
    title: str
    reasons: tuple[str, ...]


def standing(report: Report) -> Standing:
    """Only a run that has ended, and that has a gate, passes or fails it."""
    gate = report.gate
    if report.partial:
        reasons = gate.reasons if gate.applies else (f"the run is partial: {report.partial}",)
        return Standing("unfinished", "Still running" if report.in_progress else "Stopped", reasons)
    if not gate.applies:
        return Standing("ungraded", "Not graded" if report.ungraded else "No gate", ())
    return (
        Standing("passed", "Gate passed", ())
        if gate.passed
        else Standing("failed", "Gate FAILED", gate.reasons)
    )


def suite_changes(report: Report) -> Iterator[tuple[str, str, str]]:
    """The skill, the case if it is about one, and what became of it."""
    for change in (each for each in report.suite_changes if each.kind in _CHANGES):
        parts = f" ({', '.join(change.parts)})" if change.parts else ""
        yield change.skill_name, change.case_name, _CHANGES[change.kind] + parts


def caveats(report: Report) -> Iterator[tuple[str, list[str]]]:
    """Plain lines under headings. No report folds these away."""
    sections = {
        "Removed or changed, so not compared with what it was": [
            f"{skill}{case and ' :: '}{case}: {what}" for skill, case, what in suite_changes(report)
        ],
        "Not graded, since no judge was set": list(report.ungraded),
        "Take note": [*report.notes, *_shard_note(report)],
    }
    return ((title, lines) for title, lines in sections.items() if lines)


def _shard_note(report: Report) -> Iterator[str]:
    if shard := report.shard:
        yield f"this is shard {shard.index} of {shard.count}; `skill-lens runs import` gives the gate of the whole run"

"""What the page shows, already worded, so that it agrees with the other reports."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from skilllens_records import Measurement, Report

from .. import _figures, _notes, _verdicts
from .trials import Captures, TrialViews


def page_data(
    report: Report,
    captures: Captures,
    history: Mapping[str, Sequence[Measurement]],
    rerun: Callable[[str, str, str], str],
) -> dict[str, Any]:
    views = TrialViews(captures)
    trials = [views.of(outcome) for outcome in report.outcomes]
    return {
        "run_id": report.run_id,
        "partial": report.partial,
        "gate": report.gate,
        "summary": report.summary,
        "headline": _notes.headline(report),
        "spending": list(_notes.spending(report)),
        "skills": report.skills,
        "verdicts": [
            asdict(each)
            | {
                "subject": _verdicts.subject(each, report),
                "size": _verdicts.size(each, report),
                "remarks": list(_verdicts.remarks(each)),
            }
            for each in _verdicts.by_urgency(report)
        ],
        "triggering": report.triggering,
        "history": history,
        "notes": [
            *_notes.comparison(report),
            *(each for each in _notes.steadiness(report) if each[0] != "Triggering"),
            *_notes.circumstances(report),
        ],
        "cases": [
            asdict(case)
            | {
                "rule": _figures.against_threshold(case),
                "command": rerun(case.skill_name, case.case_name, case.runner),
            }
            for case in report.cases
        ],
        "trials": trials,
        "not_run": report.not_run,
        "texts": list(views.texts),
        "diffs": views.diffs(),
    }

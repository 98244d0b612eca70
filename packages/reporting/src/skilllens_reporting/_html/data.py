"""What the page's scripts draw, already worded, so that it agrees with the other reports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from skilllens_records import Contrast, Report, Verdict, VersionHistory

from .. import _figures, _notes, _runners, _studies, _verdicts
from .._audits import audit_view
from .._excerpt import Rerun
from .history import history_rows
from .totals import unit
from .trials import TrialViews


def page_data(
    report: Report, views: TrialViews, history: Sequence[VersionHistory], rerun: Rerun, regrades: str
) -> dict[str, Any]:
    # A study has hundreds of versions, and the grid has room for the two of its last comparison.
    trials = [views.of(outcome) for outcome in Contrast().view(report.outcomes)]
    audit = audit_view(report)
    return {
        "run_id": report.run_id,
        "notes_run_id": regrades or report.run_id,
        "audit_tables": audit.tables if audit else [],
        "study": _study(report),
        "skills": _skills(report),
        "runners": _side_by_side(report),
        "has_routing": any(_runners.routing(report)),
        "verdicts": [_verdict(each, report) for each in _verdicts.by_urgency(report)],
        "triggering": report.triggering,
        "history": history_rows(history, views.arms),
        "remarks": [
            *_notes.comparison(report),
            *(each for each in _notes.steadiness(report) if each[0] not in ("Triggering", "Routing")),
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
        "not_run": Contrast().view(report.not_run),
        "texts": list(views.texts),
        "diffs": views.diffs(),
    }


def _study(report: Report) -> dict[str, Any] | None:
    if not (study := report.study):
        return None
    parts = [
        asdict(each) | {"change": _figures.percent(each.effect, "+"), "interval": _studies.interval(each)}
        for each in (report.ablation.parts if report.ablation else ())
    ]
    return asdict(study) | {"parts": parts, "not_shown": _studies.NOT_SHOWN}


def _skills(report: Report) -> list[dict[str, Any]]:
    cases = defaultdict(list)
    for case in report.cases:
        cases[case.skill_name].append(case)
    return [
        asdict(each)
        | {
            "subject": name,
            "rate": _figures.pass_rate(each),
            "unit": unit(cases[each.skill_name]),
            "about": list(_figures.about_pass_rate(each)),
        }
        for name, each in _verdicts.skill_rows(report)
    ]


def _side_by_side(report: Report) -> dict[str, Any] | None:
    if len(report.runners) < 2:
        return None
    return {
        "headings": _runners.HEADINGS,
        "rows": _runners.rows(report),
        "figures": report.runners,
        "cheapest": report.cheapest_runner,
        "answer": _runners.cheapest(report),
    }


def _verdict(verdict: Verdict, report: Report) -> dict[str, Any]:
    return asdict(verdict) | {
        "subject": _verdicts.subject(verdict, report),
        "size": _verdicts.size(verdict, report),
        "change": _figures.percent(verdict.delta, "+"),
        "certainty": _verdicts.certainty(verdict),
        "remarks": [*_verdicts.remarks(verdict, report, moves=False), *_against_the_grid(verdict)],
    }


def _against_the_grid(verdict: Verdict) -> Iterator[str]:
    """Why the marks in the grid add up to another change, if they do."""
    if verdict.mean_delta is None:
        return
    changes = (
        case.candidate / case.candidate_runs - case.baseline / case.baseline_runs
        for case in (*verdict.worse_cases, *verdict.better_cases)
    )
    in_the_grid = sum(changes) / verdict.cases
    if abs(in_the_grid - verdict.mean_delta) >= 0.005:
        yield (
            f"the grid shows {_figures.percent(in_the_grid, '+')}: it also has the retests, "
            "which the change leaves out since they go to extreme cases"
        )

"""The tables that stand in for the report where scripts are blocked. They read well without a style, too."""

from collections.abc import Iterator

from skilllens_records import Report

from .. import _figures, _runners, _studies, _verdicts
from .._audits import audit_view
from .._excerpt import candidate_runs
from .markup import Markup, el, lines_section, table_section
from .trials import cause

_CASES_SHOWN = 100
_CAUSE_CHARS = 300


def plain_tables(report: Report) -> Iterator[Markup | None]:
    if audit := audit_view(report):
        yield from (table_section(each.title, each.headings, each.rows) for each in reversed(audit.tables))
        return
    if report.ablation:
        yield table_section("The skill, part by part", _studies.HEADINGS, _studies.rows(report.ablation))
    if report.optimization:
        entrants = [(each.name, each.fate) for each in report.optimization.entrants]
        yield table_section("Entrants", ("Version", "Fate"), entrants)
    if rows := _runners.rows(report):
        yield table_section("Runners and models", _runners.HEADINGS, rows)
        yield el("p", _runners.cheapest(report))
    yield table_section("Against the baseline", ("Skill", "Verdict", "Change", "Remarks"), _changes(report))
    yield table_section("Pass rate", ("Skill", "Rate", "Passed", "Failed", "Errored"), _rates(report))
    yield lines_section("Triggering", list(_verdicts.triggering(report)))
    yield lines_section("Routing", list(_runners.routing(report)))
    yield from _misses(report)


def _changes(report: Report) -> list[tuple[str, ...]]:
    return [
        (
            _verdicts.subject(each, report),
            each.verdict,
            _verdicts.size(each, report),
            "; ".join(_verdicts.remarks(each, report)),
        )
        for each in _verdicts.by_urgency(report)
    ]


def _rates(report: Report) -> list[tuple[str, ...]]:
    return [
        (name, _figures.pass_rate(each), f"{each.passed:,}", f"{each.failed:,}", f"{each.errored:,}")
        for name, each in _verdicts.skill_rows(report)
    ]


def _misses(report: Report) -> Iterator[Markup | None]:
    cases = [case for case in report.cases if case.needs_attention or case.status == "unfinished"]
    runs, rows = candidate_runs(report), []
    for case in cases[:_CASES_SHOWN]:
        own = runs[case.skill_name, case.case_name, case.runner]
        why = next((cause(run) for run in own if run.status == case.status), "")
        why = why if len(why) <= _CAUSE_CHARS else f"{why[:_CAUSE_CHARS]}…"
        rows.append((f"{case.skill_name} :: {case.case_name} ({case.runner})", case.status, why))
    yield table_section("Cases to look at", ("Case", "Result", "Why"), rows)
    if len(cases) > len(rows):
        yield el("p", f"And {len(cases) - len(rows):,} more.")

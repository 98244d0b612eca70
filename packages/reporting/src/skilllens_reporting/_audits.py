"""What the audits found, as every report words it."""

from collections.abc import Iterator
from typing import NamedTuple

from skilllens_records import AuditFinding, JudgeAudit, JudgeFigures, Rate, Report, SuiteAudit

from ._figures import percent
from ._text import counted


class Table(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    is_prose: bool = True
    """Its cells are too long to stand in a terminal's columns."""


class AuditView(NamedTuple):
    title: str
    conclusion: list[str]
    tables: list[Table]


def audit_view(report: Report) -> AuditView | None:
    view = (
        _of_suite(report.audit)
        if report.audit
        else _of_judge(report.judge_audit)
        if report.judge_audit
        else None
    )
    return view and view._replace(tables=[table for table in view.tables if table.rows])


def _of_suite(audit: SuiteAudit) -> AuditView:
    def rows(findings: tuple[AuditFinding, ...]) -> list[tuple[str, ...]]:
        return [
            (f"{each.skill_name} :: {each.case_name}", f"{each.code}: {each.message}", each.place)
            for each in findings
        ]

    headings, open_cases = (
        ("Case", "Finding", "Place"),
        {(each.skill_name, each.case_name) for each in audit.undecided},
    )
    findings = counted(len(audit.findings), "finding")
    conclusion = f"{findings} in {counted(audit.cases, 'case')}, {audit.with_solution:,} with a solution."
    return AuditView(
        "Can these checks fail, and can they pass?",
        [
            conclusion,
            *([f"{counted(len(open_cases), 'case')} could not be fully audited."] if open_cases else []),
        ],
        [
            Table("Not decided", headings, rows(audit.undecided)),
            Table("Findings", headings, rows(audit.findings)),
        ],
    )


def _of_judge(audit: JudgeAudit) -> AuditView:
    figures = [dict(_figures(each)) for each in audit.judges]
    rows = [
        (name, *(each[name] for each in figures))
        for name in figures[0]
        if any(each[name] != "n/a" for each in figures)
    ]
    tables = [
        Table(
            f"Where {judge.judge} disagrees",
            ("Reply to", "Statement", "The judge", "Reply"),
            [
                (
                    each.name,
                    each.statement,
                    f"{'passed' if each.judge_passed else 'failed'} it: {each.evidence}",
                    each.reply,
                )
                for each in judge.disagreements
            ],
        )
        for judge in audit.judges
    ]
    tables.append(
        Table("With 95% intervals", ("Judge", *(each.judge for each in audit.judges)), rows, is_prose=False)
    )
    basis = (
        f"Against {counted(audit.labels, 'label')}."
        if audit.labels
        else "There is no label, so its agreement with people is unknown."
    )
    return AuditView("Can this judge be believed?", [basis, *audit.notes], tables)


def _figures(judge: JudgeFigures) -> Iterator[tuple[str, str]]:
    kappa = judge.kappa
    yield "Agreement", _rate(judge.agreement)
    yield "Cohen's kappa", f"{kappa.value:.2f} ({kappa.low:.2f} to {kappa.high:.2f})" if kappa else "n/a"
    yield "Passes what people failed", _rate(judge.false_pass_rate)
    yield "Fails what people passed", _rate(judge.false_fail_rate)
    yield (
        "Pass rate of unlabelled statements",
        percent(judge.pass_rate) + (f" of {judge.unlabelled}" if judge.unlabelled else ""),
    )
    yield "The same, corrected for its errors", _rate(judge.corrected_pass_rate)
    yield "Changes its mind", _rate(judge.changes_its_mind)
    yield "Passes an empty reply", _rate(judge.passes_empty)
    yield "Passes a bare claim of success", _rate(judge.passes_claim)


def _rate(rate: Rate | None) -> str:
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)})" if rate else "n/a"

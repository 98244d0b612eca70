"""The report for a pull request or a job summary."""

from collections.abc import Iterator, Sequence

from skilllens_records import CaseResult, Report

from . import _figures, _notes, _runners, _studies, _verdicts
from ._audits import audit_view
from ._excerpt import Rerun, candidate_runs, distinct_misses, whereabouts
from ._markup import bullets, escape, fenced, table
from ._standing import caveats, standing
from ._text import counted

_GAP = "\n\n"


def render_markdown(
    report: Report, *, full_output: bool = False, max_chars: int | None = None, rerun: Rerun | None = None
) -> str:
    """To stay within `max_chars`, details go first, then reasons are folded, and then the text is cut."""
    details = list(_details(report, full_output, rerun))
    reasons = standing(report).reasons
    whole = _join([*_verdict(report, reasons), *details])
    if max_chars is None or len(whole) <= max_chars:
        return whole
    head = _verdict(report, reasons)
    room = max_chars - len(_join([*head, _left_out(len(details))]))
    if room >= 0:
        kept = _fitting(details, room, len(_GAP))
        return _join([*head, *details[:kept], _left_out(len(details) - kept)])
    if len(_join(head)) <= max_chars:
        return _join(head)
    room = max_chars - len(_join(_verdict(report, [f"+{len(reasons)} more"])))
    kept = _fitting([bullets([reason]) for reason in reasons], room, 1)
    folded = [*reasons[:kept], f"+{len(reasons) - kept} more"] if reasons else []
    return _join(_verdict(report, folded))[:max_chars]


def _verdict(report: Report, reasons: Sequence[str]) -> list[str]:
    words = standing(report).title
    title = f"## skill-lens: {words[0].lower()}{words[1:]}{' (partial run)' if report.partial else ''}"
    return [title, _notes.headline(report), bullets(reasons)]


def _details(report: Report, full: bool, rerun: Rerun | None) -> Iterator[str]:
    """What matters most comes first, since the end is what a size limit drops."""
    folds = report.gate.on_regression
    if audit := audit_view(report):
        yield bullets(audit.conclusion)
        yield from (
            f"### {escape(each.title)}{_GAP}{table([*map(escape, each.headings)], each.rows)}"
            for each in audit.tables
        )
    if study := report.study:
        yield bullets([*_studies.conclusion(study), *study.notes])
        yield table(_studies.HEADINGS, _studies.rows(report.ablation)) if report.ablation else ""
        yield fenced(study.diff) if study.diff else ""
    if report.verdicts:
        rows = (
            (
                _verdicts.subject(v, report),
                v.verdict.upper() if v.verdict == "worse" else v.verdict,
                _verdicts.size(v, report),
                "; ".join(_verdicts.remarks(v, report)),
            )
            for v in _verdicts.by_urgency(report)
        )
        yield table(["Skill", "Verdict", "Change", "Notes"], rows)
    if runners := _runners.rows(report):
        yield f"{table(_runners.HEADINGS, runners)}{_GAP}{escape(_runners.cheapest(report))}"
    for title, lines in caveats(report):
        yield f"### {title}{_GAP}{bullets(lines)}"
    failing = [
        case for case in report.cases if case.needs_attention or case.status not in ("passed", "xfailed")
    ]
    blamed = _verdicts.needs_attention(report) if folds else {case.skill_name for case in failing}
    failures = _failures(report, [case for case in failing if case.skill_name in blamed], full, rerun)
    failures[:1] = [f"### Failures{_GAP}{first}" for first in failures[:1]]
    yield from failures if folds else ()
    yield bullets(_notes.spending(report))
    for title, content in _overview(report):
        yield _folded(title, content) if folds else f"### {title}{_GAP}{content}"
    if report.delta:
        arms = (
            (c.skill_name, c.case_name, c.runner, _figures.tally(c.candidate), _figures.tally(c.baseline))
            for c in report.delta.cases
        )
        yield _folded(
            "Both arms of every case", table(["Skill", "Case", "Runner", "Candidate", "Baseline"], arms)
        )
    yield from () if folds else failures
    if others := _failures(report, [case for case in failing if case.skill_name not in blamed], full, rerun):
        yield _folded("Failures that did not fail the gate", _GAP.join(others))
    if unfinished := [case for case in report.cases if case.status == "unfinished"]:
        lines = [f"{c.skill_name} :: {c.case_name} ({c.runner}): {_figures.progress(c)}" for c in unfinished]
        yield f"### Unfinished{_GAP}{bullets(lines)}"
    if expected := [case for case in report.cases if case.xfail]:
        lines = [
            f"{c.skill_name} :: {c.case_name} ({c.runner}): {_figures.against_threshold(c)}" for c in expected
        ]
        yield f"### Expected to fail{_GAP}{bullets(lines)}"
    for title, lines in _notes.circumstances(report):
        yield f"### {title}{_GAP}{bullets(lines)}"


def _overview(report: Report) -> Iterator[tuple[str, str]]:
    if report.skills:
        rows = (
            (name, s.passed, s.failed, s.errored, _figures.pass_rate(s))
            for name, s in _verdicts.skill_rows(report)
        )
        yield "Skills", table(["Skill", "Passed", "Failed", "Errored", "Pass rate"], rows)
    for title, lines in (*_notes.comparison(report), *_notes.steadiness(report)):
        yield escape(title), bullets(lines)


def _failures(report: Report, cases: Sequence[CaseResult], full: bool, rerun: Rerun | None) -> list[str]:
    names, runs, blocks = _notes.Names(report), candidate_runs(report), []
    for case in cases:
        about = "".join(
            f" — {escape(part)}" for part in (case.label, _figures.against_threshold(case)) if part
        )
        for details, run in distinct_misses(
            runs[case.skill_name, case.case_name, case.runner], full=full
        ).items():
            title = (
                f"**{'Errored' if run.status == 'errored' else 'Failed'}:** {escape(names.full(run))}{about}"
            )
            text = "\n".join([details, *whereabouts(case, rerun)])
            blocks.append(f"{title}{_GAP}{fenced(text)}")
    return blocks


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{summary}</summary>{_GAP}{content}{_GAP}</details>"


def _fitting(blocks: Sequence[str], room: int, gap: int) -> int:
    """How many of the first blocks fit."""
    for count, block in enumerate(blocks):
        room -= len(block) + gap
        if room < 0:
            return count
    return len(blocks)


def _left_out(count: int) -> str:
    return f"_{counted(count, 'more part')} did not fit; see the full report._"


def _join(blocks: Sequence[str]) -> str:
    return _GAP.join(filter(None, blocks)) + "\n"

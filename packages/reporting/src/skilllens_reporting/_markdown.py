"""The report for a pull request or a job summary."""

from collections.abc import Iterator, Sequence

from skilllens_records import Report

from . import _figures, _notes
from ._excerpt import candidate_runs, excerpt, has_miss
from ._markup import bullets, escape, fenced, table

_GAP = "\n\n"


def render_markdown(report: Report, *, full_output: bool = False, max_chars: int | None = None) -> str:
    """To stay within `max_chars`, details go first, then reasons are folded, and then the text is cut."""
    details = list(_details(report, full_output))
    reasons = report.gate.reasons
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
    title = f"## skill-lens: gate {'passed' if report.gate.passed else 'FAILED'}{' (partial run)' if report.partial else ''}"
    return [title, _figures.headline(report.summary), bullets(reasons)]


def _details(report: Report, full: bool) -> Iterator[str]:
    if report.skills:
        rows = (
            (s.skill_name, s.passed, s.failed, s.errored, _figures.percent(s.pass_rate))
            for s in report.skills
        )
        yield table(["Skill", "Passed", "Failed", "Errored", "Pass rate"], rows)
    yield bullets(_notes.spending(report))
    for title, lines in _notes.comparison(report):
        yield f"### {escape(title)}{_GAP}{bullets(lines)}"
    if report.delta:
        arms = (
            (c.skill_name, c.case_name, c.runner, _figures.tally(c.candidate), _figures.tally(c.baseline))
            for c in report.delta.cases
        )
        yield _folded(
            "Both arms of every case", table(["Skill", "Case", "Runner", "Candidate", "Baseline"], arms)
        )
    names, heading = _notes.Names(report), f"### Failures{_GAP}"
    runs = candidate_runs(report)
    for case in (case for case in report.cases if case.status != "passed"):
        about = "".join(
            f" — {escape(part)}" for part in (case.label, _figures.against_threshold(case)) if part
        )
        shown = {
            excerpt(run, full=full): run
            for run in reversed(runs[case.skill_name, case.case_name, case.runner])
            if has_miss(run)
        }
        for details, run in reversed(shown.items()):
            title = (
                f"**{'Errored' if run.status == 'errored' else 'Failed'}:** {escape(names.full(run))}{about}"
            )
            yield f"{heading}{title}{_GAP}{fenced(details)}"
            heading = ""
    for title, lines in _notes.circumstances(report):
        yield f"### {title}{_GAP}{bullets(lines)}"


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
    return f"_{count} more part(s) did not fit; see the full report._"


def _join(blocks: Sequence[str]) -> str:
    return _GAP.join(filter(None, blocks)) + "\n"

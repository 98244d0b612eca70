"""The report on a terminal or in a log."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from skilllens_records import Ablation, CaseDelta, CaseResult, Optimization, Report

from . import _figures, _notes, _runners, _studies, _verdicts
from ._audits import AuditView, audit_view
from ._excerpt import Rerun, candidate_runs, causes, distinct_misses, excerpt, has_miss, whereabouts
from ._standing import caveats, standing
from ._text import counted, one_line, plain_text

_LABELS = {
    "passed": "[PASS]",
    "failed": "[FAIL]",
    "errored": "[ERROR]",
    "unfinished": "[UNFINISHED]",
    "ungraded": "[NOT GRADED]",
    "xfailed": "[XFAIL]",
    "xpassed": "[XPASS]",
}
_COLORS = {
    "[PASS]": 32,
    "[FAIL]": 31,
    "[ERROR]": 33,
    "[XPASS]": 31,
    "Gate passed": 32,
    "Gate FAILED": 31,
    "Stopped": 33,
    "Still running": 33,
    "WORSE": 31,
    "INCOMPLETE": 33,
    "BETTER": 32,
}
_EXCERPT = re.compile(r" {4}(output: |tool calls:|  \S)")
_FOLDED = ("Delta", "Advice", "Reliability")


def render_console(
    report: Report,
    *,
    full_output: bool = False,
    color: bool = False,
    quiet: bool = False,
    rerun: Rerun | None = None,
) -> str:
    """Text in which the only control codes are our own colours. It ends with the failures and the result."""
    if audit := audit_view(report):
        return _render_audit(audit, report)
    if study := report.study:
        return _render_study(study, report)
    folds = report.gate.on_regression and not full_output
    shown = _unfolded(report) if folds else report.cases
    results = _Results(report, full_output)
    blocks = ["\n".join(_verdict_lines(report))]
    if not quiet:
        blocks.append(
            "\n".join(line for case in shown if not case.needs_attention for line in results.of(case))
        )
        if len(shown) < len(report.cases):
            blocks.append(
                f"{counted(len(report.cases) - len(shown), 'other case is', 'other cases are')} folded; --full-output shows all."
            )
    sections = (
        []
        if quiet
        else [*_notes.comparison(report), *_notes.steadiness(report), *_notes.circumstances(report)]
    )
    sections += caveats(report)
    for title, lines in (section for section in sections if not (folds and section[0].startswith(_FOLDED))):
        blocks.append("\n".join([f"{title}:", *(f"  {one_line(line)}" for line in lines)]))
    if rows := _runners.rows(report):
        blocks.append("\n".join([*_aligned([_runners.HEADINGS, *rows]), one_line(_runners.cheapest(report))]))
    for case in (case for case in shown if case.needs_attention):
        blocks.append("\n".join([*results.of(case), *(f"    {line}" for line in whereabouts(case, rerun))]))
    blocks.append("\n".join([_notes.headline(report), *_notes.spending(report), *_gate_lines(report)]))
    text = plain_text("\n\n".join(filter(None, blocks)))
    return "\n".join(map(_paint, text.split("\n")) if color else [text]) + "\n"


def _render_audit(audit: AuditView, report: Report) -> str:
    blocks = []
    for table in audit.tables:
        prose = (
            f"{'    ' if at else '  '}{one_line(cell)}"
            for row in table.rows
            for at, cell in enumerate(row)
            if cell
        )
        blocks.append(
            [f"{table.title}:", *(prose if table.is_prose else _aligned([table.headings, *table.rows]))]
        )
    blocks.append(
        [
            *map(one_line, audit.conclusion),
            f"Cost: {_figures.dollars(report.spend_usd)}" * bool(report.spend_usd),
        ]
    )
    return plain_text("\n\n".join(map("\n".join, blocks)).rstrip()) + "\n"


def _render_study(study: Ablation | Optimization, report: Report) -> str:
    if isinstance(study, Ablation):
        needs = (f"{part.name} is needed by: {', '.join(part.cases)}" for part in study.parts if part.cases)
        has_doubt = any(part.finding == "not shown" for part in study.parts)
        details = [
            [*_aligned([_studies.HEADINGS, *_studies.rows(study)])],
            [*needs, *[_studies.NOT_SHOWN] * has_doubt],
        ]
    else:
        details = [[f"{each.name}: {each.fate}" for each in study.entrants]]
    ending = [
        *(f"Note: {each}" for each in study.notes),
        *_studies.conclusion(study),
        f"{study.trials:,} trials",
    ]
    blocks = ["\n".join(map(one_line, lines)) for lines in (*details, [*ending, *_notes.spending(report)])]
    blocks.insert(-1, study.diff.rstrip("\n"))
    return plain_text("\n\n".join(filter(None, blocks))) + "\n"


def render_comparison(report: Report, differences: Sequence[str], *, with_gate: bool) -> str:
    """The verdicts between two stored runs."""
    blocks = [
        list(_verdict_lines(report)),
        ["What differs:", *(f"  {one_line(line)}" for line in differences)],
    ]
    blocks += [_gate_lines(report)] if with_gate else []
    return plain_text("\n\n".join(map("\n".join, blocks))) + "\n"


def _gate_lines(report: Report) -> list[str]:
    stands = standing(report)
    return [
        stands.title + (":" if stands.reasons else "."),
        *(f"  - {one_line(each)}" for each in stands.reasons),
    ]


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return (one_line("  ".join(map(str.ljust, row, widths)).rstrip()) for row in rows)


def _verdict_lines(report: Report) -> Iterator[str]:
    width = max((len(_verdicts.subject(each, report)) for each in report.verdicts), default=0)
    for verdict in _verdicts.by_urgency(report):
        yield one_line(
            f"{verdict.verdict.upper():13}{_verdicts.subject(verdict, report):{width}}  {_verdicts.size(verdict, report)}"
        ).rstrip()
        # That a better skill's cases rose is no news.
        rose = () if verdict.verdict == "better" else verdict.better_cases
        remarks = [
            *(f"fell: {_verdicts.moved([case])}" for case in verdict.worse_cases),
            *(f"rose: {_verdicts.moved([case])}" for case in rose),
            *_verdicts.remarks(verdict, report, moves=False),
        ]
        yield from (one_line(f"{'':15}{remark}") for remark in remarks)


def _unfolded(report: Report) -> list[CaseResult]:
    blamed = _verdicts.needs_attention(report)
    return [
        case
        for case in report.cases
        if case.status == "unfinished"
        or (case.status not in ("passed", "xfailed") and case.skill_name in blamed)
    ]


class _Results:
    """A line for each trial, or for each case where its trials are compared or decided together."""

    def __init__(self, report: Report, full: bool) -> None:
        self._names, self._runs, self._full = _notes.Names(report), candidate_runs(report), full
        deltas = report.delta.cases if report.delta else ()
        self._compared = {(each.skill_name, each.case_name, each.runner): each for each in deltas}

    def of(self, case: CaseResult) -> Iterator[str]:
        key = case.skill_name, case.case_name, case.runner
        label, runs = f"  {case.label}" if case.label else "", self._runs[key]
        if self._compared or case.threshold is not None or case.xfail or case.status == "unfinished":
            figures = [
                _figures.against_threshold(case) or _figures.progress(case),
                _arms(self._compared[key]) if key in self._compared and not case.xfail else "",
            ]
            label += "  [reused]" * any(run.reused_from for run in runs)
            title = f"{_LABELS[case.status]} {key[0]} :: {key[1]} ({key[2]}){label}"
            yield one_line("  ".join([title, *filter(None, figures)]))
            if case.needs_attention or case.status not in ("passed", "xfailed"):
                yield from (indent(details, "    ") for details in distinct_misses(runs, full=self._full))
            return
        for run in runs:
            yield f"{_LABELS[run.status]} {one_line(self._names.full(run) + label)}"
            if has_miss(run):
                details = excerpt(run, full=self._full) if run.status != "passed" else "\n".join(causes(run))
                yield indent(details, "    ")


def _arms(case: CaseDelta) -> str:
    text = f"candidate {_figures.tally(case.candidate)}  baseline {_figures.tally(case.baseline)}"
    if not case.comparable or not case.baseline:
        return f"{text}  (not compared: {case.exclusion_reason})"
    return (
        f"{text}  {_figures.percent((case.candidate.pass_rate or 0) - (case.baseline.pass_rate or 0), '+')}"
    )


def _paint(line: str) -> str:
    for label, code in _COLORS.items():
        if line.startswith(label):
            return f"\x1b[1;{code}m{label}\x1b[0m{line[len(label) :]}"
    # What the agent said and did stands back from why it failed.
    return f"\x1b[2m{line}\x1b[0m" if _EXCERPT.match(line) else line

"""The report on a terminal or in a log."""

from collections.abc import Iterator
from textwrap import indent

from skilllens_records import CaseDelta, Report

from . import _figures, _notes
from ._excerpt import candidate_runs, causes, excerpt, has_miss
from ._text import one_line, plain_text

_LABELS = {"passed": "[PASS]", "failed": "[FAIL]", "errored": "[ERROR]"}
_COLORS = {"[PASS]": 32, "[FAIL]": 31, "[ERROR]": 33, "Gate passed": 32, "Gate FAILED": 31}


def render_console(report: Report, *, full_output: bool = False, color: bool = False) -> str:
    """Text in which the only control codes are our own colours."""
    blocks = ["\n".join(_results(report, full_output))]
    for title, lines in (*_notes.comparison(report), *_notes.circumstances(report)):
        blocks.append("\n".join([f"{title}:", *(f"  {one_line(line)}" for line in lines)]))
    verdict = "Gate passed." if report.gate.passed else "Gate FAILED:"
    reasons = (f"  - {one_line(reason)}" for reason in report.gate.reasons)
    blocks.append("\n".join([_figures.headline(report.summary), *_notes.spending(report), verdict, *reasons]))
    text = plain_text("\n\n".join(filter(None, blocks)))
    return "\n".join(map(_paint, text.split("\n")) if color else [text]) + "\n"


def _results(report: Report, full: bool) -> Iterator[str]:
    """A line for each trial, or for each case where its trials are compared or decided together."""
    names, runs = _notes.Names(report), candidate_runs(report)
    compared = {(c.skill_name, c.case_name, c.runner): c for c in report.delta.cases} if report.delta else {}
    for case in report.cases:
        key = case.skill_name, case.case_name, case.runner
        label = f"  {case.label}" if case.label else ""
        if compared or case.threshold is not None:
            figures = [_figures.against_threshold(case), _arms(compared[key]) if compared else ""]
            label += "  [reused]" * any(run.reused_from for run in runs[key])
            yield one_line(
                "  ".join(
                    [f"{_LABELS[case.status]} {key[0]} :: {key[1]} ({key[2]}){label}", *filter(None, figures)]
                )
            )
            misses = (run for run in runs[key] if case.status != "passed" and has_miss(run))
            yield from (
                indent(details, "    ")
                for details in dict.fromkeys(excerpt(run, full=full) for run in misses)
            )
            continue
        for run in runs[key]:
            yield f"{_LABELS[run.status]} {one_line(names.full(run) + label)}"
            if has_miss(run):
                yield indent(
                    excerpt(run, full=full) if run.status != "passed" else "\n".join(causes(run)), "    "
                )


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
    return line

"""The report on a terminal or in a log."""

from collections import defaultdict
from collections.abc import Iterator
from textwrap import indent

from skilllens_records import CaseDelta, Outcome, Report

from . import _figures, _notes
from ._excerpt import excerpt
from ._text import one_line, plain_text

_LABELS = {"passed": "[PASS]", "failed": "[FAIL]", "errored": "[ERROR]"}
_COLORS = {"[PASS]": 32, "[FAIL]": 31, "[ERROR]": 33, "Gate passed": 32, "Gate FAILED": 31}


def render_console(report: Report, *, full_output: bool = False, color: bool = False) -> str:
    """Text in which the only control codes are our own colours."""
    blocks = ["\n".join(_by_case(report, full_output) if report.delta else _by_trial(report, full_output))]
    for title, lines in (*_notes.comparison(report), *_notes.circumstances(report)):
        blocks.append("\n".join([f"{title}:", *(f"  {one_line(line)}" for line in lines)]))
    verdict = "Gate passed." if report.gate.passed else "Gate FAILED:"
    reasons = (f"  - {one_line(reason)}" for reason in report.gate.reasons)
    blocks.append("\n".join([_figures.headline(report.summary), *_notes.spending(report), verdict, *reasons]))
    text = plain_text("\n\n".join(filter(None, blocks)))
    return "\n".join(map(_paint, text.split("\n")) if color else [text]) + "\n"


def _by_trial(report: Report, full: bool) -> Iterator[str]:
    names = _notes.Names(report)
    for outcome in report.outcomes:
        if outcome.arm == "candidate":
            yield f"{_LABELS[outcome.status]} {one_line(names.full(outcome))}"
            if outcome.status != "passed":
                yield indent(excerpt(outcome, full=full), "    ")


def _by_case(report: Report, full: bool) -> Iterator[str]:
    assert report.delta
    compared = {(c.skill_name, c.case_name, c.runner): c for c in report.delta.cases}
    misses: dict[tuple[str, str, str], list[Outcome]] = defaultdict(list)
    for outcome in report.outcomes:
        if outcome.arm == "candidate" and outcome.status != "passed":
            misses[outcome.skill_name, outcome.case_name, outcome.runner].append(outcome)
    for case in report.cases:
        key = case.skill_name, case.case_name, case.runner
        yield one_line(f"{_LABELS[case.status]} {key[0]} :: {key[1]} ({key[2]})  {_arms(compared[key])}")
        for details in dict.fromkeys(excerpt(outcome, full=full) for outcome in misses[key]):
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
    return line

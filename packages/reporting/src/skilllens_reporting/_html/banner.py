"""The top of a page: the verdict, its reasons and the headline figures. It needs no script."""

from collections.abc import Iterable, Sequence
from urllib.parse import urlencode

from skilllens_records import Report

from .. import _notes, _studies, _verdicts
from .._audits import audit_view
from .._standing import caveats, standing
from .markup import Child, Markup, el
from .totals import Total, totals

_MARKS = {"passed": "✓", "failed": "✕", "unfinished": "!", "ungraded": "–"}  # noqa: RUF001
_UNGRADED = "The rubric was not graded, since no judge was set: this result covers only the other checks"
_SKILLS_NAMED = 12


def banner(report: Report, ungraded: bool) -> Markup:
    heading, reasons = _conclusion(report, ungraded)
    warnings = [
        el("div.notice", el("h2", title), el("ul", (el("li", line) for line in lines)))
        for title, lines in caveats(report)
    ]
    return banner_of(heading, reasons, totals(report), _links_to(_skills_at_fault(report)), warnings)


def banner_of(heading: Child, reasons: Iterable[str], figures: Sequence[Total], *remarks: Child) -> Markup:
    tiles = [
        el("div", el("dt", title), el("dd.figure", figure), el("dd.quiet", "; ".join(details)))
        for title, figure, details in figures
    ]
    return el(
        "section.banner",
        el("h1", heading, tabindex="-1"),
        el("ul.reasons", (el("li", reason) for reason in reasons)),
        remarks,
        el("dl.totals", tiles) if tiles else None,
    )


def _conclusion(report: Report, ungraded: bool) -> tuple[Child, Sequence[str]]:
    if audit := audit_view(report):
        return audit.title, audit.conclusion
    if study := report.study:
        title = "Which parts earn their tokens" if report.ablation else "The search for a better version"
        return title, [*_studies.conclusion(study), *study.notes]
    kind, title, reasons = standing(report)
    heading = [el(f"span.mark.{kind}", _MARKS[kind], aria_hidden="true"), " ", title.capitalize()]
    said = [*reasons, _UNGRADED] if ungraded else reasons or [_why_it_passed(report)]
    return heading, [_as_sentence(reason, report) for reason in said]


def _as_sentence(reason: str, report: Report) -> str:
    """With a capital, unless it opens with the name of a skill."""
    opens_with_a_name = reason.startswith(report.gate.skills_at_fault)
    return reason if opens_with_a_name else reason[:1].upper() + reason[1:]


def _why_it_passed(report: Report) -> str:
    if not report.outcomes or (report.ungraded and not report.gate.applies):
        return _notes.headline(report)
    if not report.gate.applies:
        return "This run measures the skill, and sets it no bar"
    if report.gate.on_regression:
        return f"No skill was shown to be worse: {_verdicts.tally(report)}"
    if report.summary.passed < report.summary.total:
        return "The pass rate meets the required minimum"
    has_exceptions = report.summary.skipped or report.summary.xfailed
    return "Every other case passed" if has_exceptions else "Every case passed"


def _skills_at_fault(report: Report) -> list[str]:
    """Those that a reason names, then those whose cases are behind a reason about the whole run."""
    gate = report.gate
    if standing(report).kind != "failed" or len(report.skills) < 2 or report.study:
        return []
    # Only a miss of the whole run's pass rate is the doing of every skill with a failure.
    failures_count = any(reason.startswith("pass rate ") for reason in gate.reasons)
    behind = [
        each.skill_name
        for each in sorted(report.skills, key=lambda each: each.pass_rate or 0)
        if each.errored or (each.failed and failures_count)
    ]
    return list(dict.fromkeys([*gate.skills_at_fault, *behind]))


def _links_to(skills: Sequence[str]) -> Markup | None:
    if not skills:
        return None
    links = [
        [" ", el("a", name, href=f"#cases?{urlencode({'skill': name})}")] for name in skills[:_SKILLS_NAMED]
    ]
    more = len(skills) - len(links)
    return el("p.at-fault", el("span.quiet", "Look at"), links, f" and {more:,} more" if more else None)

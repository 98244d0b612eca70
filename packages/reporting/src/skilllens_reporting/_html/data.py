"""What the page shows, already worded, so that it agrees with the other reports."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from skilllens_records import Contrast, Measurement, Report

from .. import _figures, _notes, _runners, _studies, _verdicts
from .._audits import audit_view
from .._standing import caveats, standing
from .trials import Captures, TrialViews

_UNGRADED = "The rubric was not graded, since no judge was set: this result covers only the other checks"


def page_data(
    report: Report,
    captures: Captures,
    history: Mapping[str, Sequence[Measurement]],
    rerun: Callable[[str, str, str], str],
    ungraded: bool,
) -> dict[str, Any]:
    views = TrialViews(captures)
    # A study has hundreds of versions, and the grid has room for the two of its last comparison.
    trials = [views.of(outcome) for outcome in Contrast().view(report.outcomes)]
    stands = standing(report)
    return {
        "run_id": report.run_id,
        "standing": {"kind": stands.kind, "title": stands.title.capitalize()},
        "study": _study(report),
        "why": [*stands.reasons, _UNGRADED] if ungraded else stands.reasons or [_why_it_passed(report)],
        "caveats": list(caveats(report)),
        "totals": list(_totals(report))
        if (report.outcomes or report.unscored_cost_usd) and not report.audit
        else [],
        "skills": [
            asdict(each)
            | {
                "subject": name,
                "rate": _figures.pass_rate(each),
                "about": list(_figures.about_pass_rate(each)),
            }
            for name, each in _verdicts.skill_rows(report)
        ],
        "runners": len(report.runners) > 1
        and {
            "headings": _runners.HEADINGS,
            "rows": _runners.rows(report),
            "figures": report.runners,
            "cheapest": report.cheapest_runner,
            "answer": _runners.cheapest(report),
        },
        "has_routing": any(_runners.routing(report)),
        "verdicts": [
            asdict(each)
            | {
                "subject": _verdicts.subject(each, report),
                "size": _verdicts.size(each, report),
                "change": _figures.percent(each.delta, "+"),
                "certainty": _verdicts.certainty(each),
                "remarks": list(_verdicts.remarks(each, report, moves=False)),
            }
            for each in _verdicts.by_urgency(report)
        ],
        "triggering": report.triggering,
        "history": history,
        "notes": [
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
    if audit := audit_view(report):
        return audit._asdict() | {"parts": []}
    if not (study := report.study):
        return None
    parts = report.ablation.parts if report.ablation else ()
    return asdict(study) | {
        "title": "Which parts earn their tokens" if report.ablation else "The search for a better version",
        "conclusion": [*_studies.conclusion(study), *study.notes],
        "parts": [
            asdict(each) | {"change": _figures.percent(each.effect, "+"), "interval": _studies.interval(each)}
            for each in parts
        ],
        "not_shown": _studies.NOT_SHOWN,
    }


def _why_it_passed(report: Report) -> str:
    if not report.outcomes or (report.ungraded and not report.gate.applies):
        return _notes.headline(report)
    if not report.gate.applies:
        return "This run measures the skill, and sets it no bar"
    if report.gate.on_regression:
        return f"No skill was shown to be worse: {_verdicts.tally(report)}"
    if report.summary.passed == report.summary.total:
        return (
            "Every other case passed"
            if report.summary.skipped or report.summary.xfailed
            else "Every case passed"
        )
    return "The pass rate meets the required minimum"


def _totals(report: Report) -> Iterator[tuple[str, str, list[str]]]:
    """A title, a figure and what qualifies it."""
    summary = report.summary
    counts = {
        "passed": summary.passed,
        "failed": summary.failed,
        "errored": summary.errored,
    } | _figures.apart(summary)
    rate = _counted(counts)
    if summary.measured_pass_rate is None:
        yield "Pass rate", "not measured", rate
    else:
        yield "Pass rate", _figures.pass_rate(summary), [*rate, *_figures.about_pass_rate(summary)]
    if report.skills_without_evals:
        yield "Skills without evals", f"{report.skills_without_evals:,}", []
    baseline = sum(outcome.arm == "baseline" for outcome in report.outcomes)
    trials = {"on the baseline": baseline, "reused": summary.reused}
    yield "Trials", f"{len(report.outcomes):,}", _counted(trials)
    cost = _counted(
        {"without a price": summary.unpriced_trials, "reused, and paid for earlier": summary.reused}
    )
    if summary.judge_cost_usd != 0:
        cost.append(f"plus the judge: {_dollars(summary.judge_cost_usd)}")
    if summary.user_cost_usd != 0:
        cost.append(f"plus the played user: {_dollars(summary.user_cost_usd)}")
    if ceiling := report.spend_ceiling:
        cost.append(f"spent {_dollars(ceiling.spent_usd)} of ${ceiling.max_spend_usd:g}")
    yield "Cost", _dollars(summary.total_cost_usd), cost
    tokens = "not measured" if summary.total_tokens is None else f"{summary.total_tokens:,}"
    uncounted = _counted({"without a count": sum(outcome.tokens is None for outcome in report.outcomes)})
    yield "Tokens", tokens, [*uncounted, f"{summary.total_latency_ms / 1000:,.1f} s of agent time"]


def _counted(counts: Mapping[str, int]) -> list[str]:
    return [f"{count:,} {what}" for what, count in counts.items() if count]


def _dollars(amount: float | None) -> str:
    return "not measured" if amount is None else _figures.dollars(amount)

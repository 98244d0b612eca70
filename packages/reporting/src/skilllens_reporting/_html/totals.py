"""The headline figures of a run."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from skilllens_records import CaseResult, Report

from .. import _figures
from .._text import counted


class Total(NamedTuple):
    title: str
    figure: str
    details: list[str]
    """What qualifies the figure."""


def totals(report: Report) -> list[Total]:
    if report.audit or not (report.outcomes or report.unscored_cost_usd):
        return []
    untested = report.skills_without_evals
    return [
        # A study runs many versions, and one pass rate would not say whose it is.
        *([] if report.study else [_pass_rate(report)]),
        _trials(report),
        _cost(report),
        _tokens(report),
        *([Total("Skills without evals", f"{untested:,}", [])] if untested else []),
    ]


def unit(cases: Iterable[CaseResult]) -> str:
    """What a pass rate over these counts. A case with a threshold counts once, and any other once for each trial."""
    counts_once = {case.threshold is not None for case in cases if not case.xfail}
    return "result" if len(counts_once) > 1 else "case" if True in counts_once else "trial"


def _pass_rate(report: Report) -> Total:
    summary, noun, basis = report.summary, unit(report.cases), []
    if len(report.runners) > 1 and noun != "trial":
        noun, basis = "result", ["a case with a threshold counts once on each runner"]
    elif noun == "result":
        basis = ["a case with a threshold counts once"]
    ended = _counted({"passed": summary.passed, "failed": summary.failed, "errored": summary.errored})
    details = [f"{counted(summary.total, noun)}: {', '.join(ended)}"] if ended else []
    details += [
        f"{counted(count, 'trial' if what == 'not run' else 'case')} {what}"
        for what, count in _figures.apart(summary).items()
        if count
    ]
    if summary.measured_pass_rate is None:
        return Total("Pass rate", "not measured", details)
    return Total(
        "Pass rate", _figures.pass_rate(summary), [*details, *basis, *_figures.about_pass_rate(summary)]
    )


def _trials(report: Report) -> Total:
    baseline = sum(outcome.arm == "baseline" for outcome in report.outcomes)
    details = _counted({"on the baseline": baseline, "reused": report.summary.reused})
    return Total("Trials", f"{len(report.outcomes):,}", details)


def _cost(report: Report) -> Total:
    summary = report.summary
    details = _counted(
        {"without a price": summary.unpriced_trials, "reused, and paid for earlier": summary.reused}
    )
    if summary.judge_cost_usd != 0:
        details.append(f"plus the judge: {_dollars(summary.judge_cost_usd)}")
    if summary.user_cost_usd != 0:
        details.append(f"plus the played user: {_dollars(summary.user_cost_usd)}")
    if ceiling := report.spend_ceiling:
        details.append(f"spent {_dollars(ceiling.spent_usd)} of ${ceiling.max_spend_usd:g}")
    return Total("Cost", _dollars(summary.total_cost_usd), details)


def _tokens(report: Report) -> Total:
    summary = report.summary
    tokens = "not measured" if summary.total_tokens is None else f"{summary.total_tokens:,}"
    uncounted = _counted({"without a count": sum(outcome.tokens is None for outcome in report.outcomes)})
    return Total("Tokens", tokens, [*uncounted, f"{summary.total_latency_ms / 1000:,.1f} s of agent time"])


def _counted(counts: Mapping[str, int]) -> list[str]:
    return [f"{count:,} {what}" for what, count in counts.items() if count]


def _dollars(amount: float | None) -> str:
    return "not measured" if amount is None else _figures.dollars(amount)

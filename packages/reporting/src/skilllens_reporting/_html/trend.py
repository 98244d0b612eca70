"""A repository over time, as one page."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from skilllens_records import CaseHistory, CaseResult, Report, StoredRun

from .._figures import dollars, percent
from .._text import counted
from .banner import banner_of
from .markup import Markup, table_section
from .page import page
from .totals import Total

_TOP = 10
_NARROWING = ("tag", "case", "skip_tag", "skip_case", "among", "evals")


class _Series:
    """One skill on one runner."""

    def __init__(self) -> None:
        self.latest: dict[str, tuple[CaseResult, int]] = {}
        self.points: list[dict[str, Any]] = []

    def add(self, run: int, cases: Sequence[CaseResult], model: str, *, is_whole: bool) -> None:
        """A run of the whole skill shows which cases are gone."""
        if is_whole:
            names = {case.case_name for case in cases}
            self.latest = {name: each for name, each in self.latest.items() if name in names}
        self.latest |= {case.case_name: (case, run) for case in cases if case.runs}
        # An outage says nothing of the skill, and draws no point.
        if any(map(_is_scored, cases)):
            rate = fmean(_rate(case) for case, _ in self.latest.values() if _is_scored(case))
            is_new = bool(self.points) and self.points[-1]["model"] != model
            self.points.append({"run": run, "rate": rate, "model": model, "new_model": is_new})


def render_trend(runs: Iterable[tuple[StoredRun, Report]], histories: Sequence[CaseHistory]) -> str:
    """`runs` come oldest first. Their reports need no outcomes."""
    series: dict[tuple[str, str], _Series] = defaultdict(_Series)
    listed: list[dict[str, str]] = []
    for run, report in runs:
        models = {each.runner: ", ".join(each.served_models) or each.model for each in report.runners}
        cases = defaultdict(list)
        for case in report.cases:
            cases[case.skill_name, case.runner].append(case)
        is_whole = not (report.changed_rivals or any(map(run.origin.options.get, _NARROWING)))
        for key, own in cases.items():
            series[key].add(len(listed), own, models.get(key[1]) or "unknown", is_whole=is_whole)
        date = run.started_at[:16].replace("T", " ")
        listed.append(
            {"id": run.id, "date": date, "commit": run.origin.commit[:8], "label": run.origin.label}
        )
    current = [each for each in histories if _is_in(series, each)]
    flaky = sorted(
        (each for each in current if each.in_minority),
        key=lambda each: -each.in_minority / (each.repeated + 2),
    )
    costly = sorted(
        (each for each in current if each.mean_cost_usd), key=lambda each: -(each.mean_cost_usd or 0)
    )
    titled = {f"{skill} ({runner})": each for (skill, runner), each in sorted(series.items())}
    data = {
        "runs": listed,
        "series": [_shown(title, each) for title, each in titled.items()],
        "flakiest": [(_id(each), f"{each.in_minority} of {each.repeated}") for each in flaky[:_TOP]],
        "costliest": [(_id(each), dollars(each.mean_cost_usd or 0), each.trials) for each in costly[:_TOP]],
    }
    return page(
        title="skill-lens: skills over time",
        subtitle=counted(len(listed), "stored run"),
        banner=_banner(series, [run["date"] for run in listed]),
        plain=_plain_table(titled),
        data=data,
        scripts=("dom", "trend"),
    )


def _banner(series: dict[tuple[str, str], _Series], dates: Sequence[str]) -> Markup:
    title = "Skills over time"
    if not dates:
        return banner_of(title, ["No run has ended yet."], [])
    cases = [case for each in series.values() for case, _ in each.latest.values()]
    failing = sum(case.needs_attention for case in cases)
    figures = [
        Total("Skills", f"{len({skill for skill, _ in series}):,}", []),
        Total("Runs", f"{len(dates):,}", [f"since {dates[0][:10]}"]),
        Total("Latest run", dates[-1][:10], [f"at {dates[-1][11:]} UTC"]),
    ]
    state = f"{failing:,} of {counted(len(cases), 'case')} failed or errored when last run."
    return banner_of(title, [state], figures)


def _plain_table(series: dict[str, _Series]) -> Markup | None:
    rows = []
    for title, each in series.items():
        rates = [percent(point["rate"]) for point in each.points] or ["n/a"]
        failing = [name for name, (case, _) in each.latest.items() if case.needs_attention]
        rows.append((title, rates[0], rates[-1], ", ".join(failing)))
    return table_section("Pass rate", ("Skill", "At first", "Now", "Cases to look at"), rows)


def _is_scored(case: CaseResult) -> bool:
    return case.runs > case.errored and not case.xfail and case.status != "ungraded"


def _rate(case: CaseResult) -> float:
    return (
        case.passed / (case.runs - case.errored) if case.threshold is None else float(case.status == "passed")
    )


def _is_in(series: dict[tuple[str, str], _Series], case: CaseHistory) -> bool:
    return (key := (case.skill_name, case.runner)) in series and case.case_name in series[key].latest


def _id(case: CaseHistory) -> str:
    return f"{case.skill_name} :: {case.case_name} ({case.runner})"


def _shown(title: str, series: _Series) -> dict[str, Any]:
    cases = [
        {"name": name, "status": case.status, "needs_attention": case.needs_attention, "run": run}
        for name, (case, run) in series.latest.items()
    ]
    cases.sort(key=lambda case: not case["needs_attention"])
    return {"title": title, "points": series.points, "cases": cases}

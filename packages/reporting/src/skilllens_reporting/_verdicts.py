"""Verdicts, reliability and triggering, as every report words them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skilllens_records import MovedCase, Report, SkillSummary, Verdict

from ._figures import percent
from ._text import counted

_URGENCY: tuple[str, ...] = ("worse", "incomplete", "new", "inconclusive", "better", "unchanged")
_INTERVALS: dict[str | None, str] = {
    "similar cases": " on similar cases",
    "deciding case": " on the deciding case",
}
_MISFIRES_SHOWN = 10
_MENDED_SHOWN = 3
_QUERY_CHARS = 100


def by_urgency(report: Report) -> list[Verdict]:
    return sorted(
        report.verdicts,
        key=lambda each: (0 if each.broken_cases else _URGENCY.index(each.verdict), each.delta or 0),
    )


def tally(report: Report) -> str:
    counts: Counter[str] = Counter(verdict.verdict for verdict in report.verdicts)
    return ", ".join(f"{counts[name]} {name}" for name in _URGENCY if counts[name] or name == "worse")


def subject(verdict: Verdict, report: Report) -> str:
    several = len(report.runners) != 1 and any(each.runner != verdict.runner for each in report.verdicts)
    return f"{verdict.skill_name} ({verdict.runner})" if several else verdict.skill_name


def skills_on(runner: str, report: Report) -> tuple[SkillSummary, ...]:
    """The first reports have them only over all runners."""
    return next((each.skills for each in report.runners if each.runner == runner), report.skills)


def skill_rows(report: Report) -> list[tuple[str, SkillSummary]]:
    """Each skill on each runner, after what to call it."""
    if len(report.runners) < 2:
        return [(each.skill_name, each) for each in report.skills]
    return [(f"{each.skill_name} ({row.runner})", each) for row in report.runners for each in row.skills]


def size(verdict: Verdict, report: Report) -> str:
    """By how much."""
    if verdict.verdict in ("new", "unchanged"):
        own = next(
            (skill for skill in skills_on(verdict.runner, report) if skill.skill_name == verdict.skill_name),
            None,
        )
        return f"passed {own.passed}/{own.total}" if own and own.total else ""
    if verdict.delta is None:
        return ""
    return f"{percent(verdict.delta, '+')} ({certainty(verdict)})"


def certainty(verdict: Verdict) -> str:
    parts = []
    if verdict.low is not None and verdict.high is not None:
        about = _INTERVALS.get(verdict.interval, "")
        low, high = (percent(end, "+" if end else "") for end in (verdict.low, verdict.high))
        parts.append(f"95%{about}: {low} to {high}")
    if verdict.p_value is not None and verdict.verdict != "incomplete":
        parts.append(f"p = {verdict.p_value:.2g}")
    return ", ".join(parts)


def remarks(verdict: Verdict, report: Report, *, moves: bool = True) -> Iterator[str]:
    """Which cases moved, unless the caller lays them out itself, and what it would take to decide."""
    if verdict.reason:
        yield verdict.reason
    if verdict.taken_by:
        yield f"its queries went to {', '.join(verdict.taken_by)}"
    if verdict.no_gain:
        yield "the model does as well without this skill: the gain is shown to be under 10 points"
    if verdict.decided_by:
        yield f"decided by a retest of {verdict.decided_by!r} alone"
    if verdict.interval == "deciding case":
        yield f"the mean change over all cases is {percent(verdict.mean_delta, '+')}"
    edited = any(
        each.skill_name == verdict.skill_name and each.kind != "case_added" for each in report.suite_changes
    )
    if edited:
        yield "speaks only for today's cases: some were removed or changed"
    if verdict.broken_cases and verdict.verdict != "worse":
        yield f"broken, by a retest: {', '.join(verdict.broken_cases)}"
    if moves and verdict.worse_cases:
        yield f"fell: {moved(verdict.worse_cases)}"
    if moves and verdict.better_cases:
        more = len(verdict.better_cases) - _MENDED_SHOWN
        yield f"rose: {moved(verdict.better_cases[:_MENDED_SHOWN])}" + (
            f" and {more} more" if more > 0 else ""
        )
    if verdict.verdict == "inconclusive" and not verdict.no_gain:
        yield from _why_undecided(verdict, edited)
    yield from _its_past(verdict)


def _its_past(verdict: Verdict) -> Iterator[str]:
    if verdict.reused:
        yield "reused from an earlier run"
    if verdict.earlier:
        counts = (f"{count} {name}" for name, count in Counter(verdict.earlier).items())
        yield f"earlier runs of this pair: {', '.join(counts)}"


def _why_undecided(verdict: Verdict, edited: bool) -> Iterator[str]:
    if not verdict.worse_cases and not verdict.better_cases:
        yield from () if edited else ["no case moved"]
    elif repeats := verdict.repeats_to_decide:
        yield f"to decide: about --repeat {repeats}, or more cases"
    else:
        yield "to decide: add cases on which the versions should differ"


def line(verdict: Verdict, report: Report) -> str:
    text = f"{subject(verdict, report)}: {verdict.verdict} {size(verdict, report)}".rstrip()
    return f"{text}; {verdict.reason}" if verdict.reason else text


def needs_attention(report: Report) -> set[str]:
    """The skills whose failures a regression gate shows unfolded."""
    if report.gate.reasons and not report.gate.skills_at_fault:
        return {skill.skill_name for skill in report.skills}
    return {*report.gate.skills_at_fault, *(skill.skill_name for skill in report.skills if skill.errored)}


def moved(cases: Sequence[MovedCase]) -> str:
    return ", ".join(
        f"{c.case_name} {c.baseline:.3g}/{c.baseline_runs} -> {c.candidate:.3g}/{c.candidate_runs}"
        for c in cases
    )


def reliability(report: Report) -> list[str]:
    return [
        f"{each.skill_name} ({each.runner}): pass@{each.k} {percent(each.pass_at_k)}, pass^{each.k} {percent(each.pass_hat_k)}"
        for each in report.reliability
    ]


def triggering(report: Report) -> Iterator[str]:
    for each in report.triggering:
        figures = f"precision {percent(each.precision)}, recall {percent(each.recall)}"
        unknown = f"; {counted(each.unknown, 'trial')} unknown, and left out" if each.unknown else ""
        yield f"{each.skill_name} ({each.runner}): {figures}{unknown}"
        for miss in each.misfires[:_MISFIRES_SHOWN]:
            query = " ".join(miss.query.split())
            query = query if len(query) <= _QUERY_CHARS else f"{query[:_QUERY_CHARS]}…"
            whose = f" (a case of {miss.of_skill})" if miss.of_skill else ""
            yield f"  {'missed' if miss.should_trigger else 'fired wrongly'} {miss.misfired}/{miss.runs}: {query}{whose}"
        if len(each.misfires) > _MISFIRES_SHOWN:
            yield f"  and {len(each.misfires) - _MISFIRES_SHOWN} more, listed in the JSON report"

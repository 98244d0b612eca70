"""Numbers as every report words them. One that was not measured is never shown as zero."""

from collections.abc import Iterator

from skilllens_records import ArmStats, CaseResult, DeltaFigures, SkillSummary, Summary

from ._text import counted


def percent(rate: float | None, sign: str = "") -> str:
    if rate is None:
        return "n/a"
    # 199 of 200 must not read as 100%, nor 1 of 300 as 0%.
    digits = next((n for n in range(4) if round(abs(rate) * 100, n) not in (0, 100)), 0)
    return f"{rate * 100:{sign}.{digits}f}%"


def dollars(amount: float, sign: str = "") -> str:
    digits = 6 if 0 < abs(amount) < 0.0001 else 4
    return f"{'-' if amount < 0 else sign}${abs(amount):.{digits}f}"


def headline(summary: Summary) -> str:
    counts = f"{summary.passed} passed, {summary.failed} failed, {summary.errored} errored"
    counts += "".join(f", {count} {what}" for what, count in apart(summary).items() if count)
    rate = pass_rate(summary) + "".join(f" ({each})" for each in about_pass_rate(summary))
    return f"{counts} — pass rate {rate}" + (
        f" ({counted(summary.reused, 'trial')} reused)" if summary.reused else ""
    )


def apart(summary: Summary) -> dict[str, int]:
    """What is in no rate."""
    return {
        "not run": summary.not_run,
        "skipped": summary.skipped,
        "xfailed": summary.xfailed,
        "xpassed": summary.xpassed,
    }


def pass_rate(results: Summary | SkillSummary) -> str:
    """The rate that the gate reads, if anything was scored."""
    return percent(results.pass_rate if results.passed + results.failed else None)


def about_pass_rate(results: Summary | SkillSummary) -> Iterator[str]:
    """What must stand beside the rate, for it not to mislead."""
    if not results.passed + results.failed:
        return
    if results.errored and results.best_pass_rate is not None:
        yield f"up to {percent(results.best_pass_rate)}, had the errored ones passed"
    if results.pass_rate != results.passed / results.total:
        yield "a case that ran more often weighs no more"


def usage(summary: Summary) -> str:
    parts = [
        "Cost: " + ("not measured" if summary.total_cost_usd is None else dollars(summary.total_cost_usd))
    ]
    if summary.judge_cost_usd != 0:
        parts.append(
            "judge: " + (dollars(summary.judge_cost_usd) if summary.judge_cost_usd else "not measured")
        )
    if summary.user_cost_usd != 0:
        parts.append(
            "played user: " + (dollars(summary.user_cost_usd) if summary.user_cost_usd else "not measured")
        )
    if summary.unpriced_trials:
        parts.append(f"{counted(summary.unpriced_trials, 'trial')} without a price")
    parts.append(
        "tokens not measured" if summary.total_tokens is None else f"{summary.total_tokens:,} tokens"
    )
    return ", ".join([*parts, f"{summary.total_latency_ms / 1000:.1f} s of agent time"])


def tally(arm: ArmStats | None) -> str:
    if arm is None:
        return "none"
    return f"{arm.passed}/{arm.runs - arm.errored}" + (f" ({arm.errored} errored)" if arm.errored else "")


def change(delta: DeltaFigures, *, with_rate: bool = True) -> str:
    if delta.pass_rate_delta is None:
        return "no case was comparable"
    rates = f"{percent(delta.pass_rate_baseline)} -> {percent(delta.pass_rate_candidate)}"
    return ", ".join(
        [
            *[f"pass rate {rates} ({percent(delta.pass_rate_delta, '+')})"] * with_rate,
            "tokens " + ("n/a" if delta.tokens_delta is None else f"{delta.tokens_delta:+z,.0f}"),
            "cost " + ("n/a" if delta.cost_usd_delta is None else dollars(delta.cost_usd_delta, "+")),
            "latency " + ("n/a" if delta.latency_ms_delta is None else f"{delta.latency_ms_delta:+z,.0f} ms"),
        ]
    )


def progress(case: CaseResult) -> str:
    """How far a case got, if it did not get to its end."""
    return f"{case.runs} of {counted(case.runs + case.not_run, 'trial')} ran" if case.not_run else ""


def against_threshold(case: CaseResult) -> str:
    """How a case with a rule of its own fared, and which rule that is."""
    if case.xfail:
        return f"{case.passed}/{case.runs} passed; expected to fail: {case.xfail}"
    if case.threshold is None or not case.runs or case.status == "ungraded":
        return ""
    bar = "a majority" if case.threshold == "majority" else percent(case.threshold)
    got = (
        f"mean reward {percent(case.rate)}"
        if case.pass_rule == "weighted"
        else f"{case.passed}/{case.runs} passed"
    )
    errored = f", {case.errored} errored" if case.errored else ""
    unrun = f", {case.not_run} not run" if case.not_run else ""
    return f"{got}{errored}{unrun}, needs {bar}" + (f" ({case.pass_rule} rule)" if case.pass_rule else "")

"""Runners and models side by side, and where queries went, as every report words them."""

from collections.abc import Iterator

from skilllens_records import Report, RunnerSummary

from ._figures import dollars, pass_rate, percent

HEADINGS = ("Runner", "Model", "Pass rate", "95% interval", "Gain", "Cost a pass", "Time a pass", "Verdicts")
NO_SKILL = "no skill"


def row(each: RunnerSummary, report: Report) -> tuple[str, ...]:
    results, interval = each.results, each.results.interval
    errored = f", {results.errored} errored" if results.errored else ""
    verdicts = [verdict.verdict for verdict in report.verdicts if verdict.runner == each.runner]
    no_cost = "not measured" if each.latency_per_pass_ms is not None else "n/a"
    return (
        each.runner,
        ", ".join(each.served_models) or each.model or "unresolved",
        f"{pass_rate(results)} ({results.passed}/{results.total}{errored})",
        f"{percent(interval[0])} to {percent(interval[1])}" if interval else "n/a",
        percent(each.gain, "+"),
        no_cost if each.cost_per_pass_usd is None else dollars(each.cost_per_pass_usd),
        "n/a" if each.latency_per_pass_ms is None else f"{each.latency_per_pass_ms / 1000:.1f} s",
        ", ".join(f"{verdicts.count(name)} {name}" for name in dict.fromkeys(verdicts)) or "n/a",
    )


def rows(report: Report) -> list[tuple[str, ...]]:
    """None for a lone runner, whose row is the report's headline."""
    return [row(each, report) for each in report.runners] if len(report.runners) > 1 else []


def cheapest(report: Report) -> str:
    working = [each for each in report.runners if each.works]
    unpriced = ", ".join(each.runner for each in working if each.cost_per_pass_usd is None)
    aside = f" These meet it too, and have no price: {unpriced}." if unpriced else ""
    for each in (each for each in working if each.runner == report.cheapest_runner):
        cost = dollars(each.cost_per_pass_usd or 0)
        return f"The cheapest that meets the required pass rate is {each.runner}, at {cost} a pass.{aside}"
    return (
        f"These meet the required pass rate, and have no price: {unpriced}."
        if working
        else "None meets the required pass rate."
    )


def routing(report: Report) -> Iterator[str]:
    """A line for each expected skill, once skills compete."""
    if len({name for cell in report.routing for name in (cell.expected, cell.chosen) if name}) < 2:
        return
    chosen: dict[tuple[str, str | None], list[str]] = {}
    for cell in sorted(report.routing, key=lambda cell: (cell.runner, cell.expected or "~", -cell.count)):
        chosen.setdefault((cell.runner, cell.expected), []).append(f"{cell.chosen or NO_SKILL} {cell.count}")
    for (runner, expected), counts in chosen.items():
        yield f"for {expected or NO_SKILL} ({runner}): {', '.join(counts)}"

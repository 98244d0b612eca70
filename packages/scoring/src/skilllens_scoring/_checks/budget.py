"""Limits on what one trial may use."""

from collections.abc import Iterator

from skilllens_records import Check, Recording, Score
from skilllens_schema import Budget

from .tally import tally

# Prices are summed as floats, so a cost exactly at its limit can come out a hair above it.
_COST_DIGITS = 12


def score_budget(budget: Budget | None, recording: Recording) -> Score:
    """A limit that the runner did not measure fails."""
    return tally("budget", list(_check_limits(budget, recording)) if budget else ())


def _check_limits(budget: Budget, recording: Recording) -> Iterator[Check]:
    if budget.max_tokens is not None:
        yield Check("max_tokens", *_tokens(budget.max_tokens, recording))
    if budget.max_cost_usd is not None:
        yield Check("max_cost_usd", *_cost(budget.max_cost_usd, recording))
    if (limit := budget.max_latency_ms) is not None:
        took = recording.latency_ms
        yield Check("max_latency_ms", took <= limit, f"took {took}ms, limit is {limit}ms")


def _tokens(limit: int, recording: Recording) -> tuple[bool, str]:
    used = recording.usage.tokens
    if used is None:
        return False, f"token budget not evaluated: {recording.usage.usage_note}"
    return used <= limit, f"used {used} tokens, limit is {limit}"


def _cost(limit: float, recording: Recording) -> tuple[bool, str]:
    cost = recording.usage.cost_usd
    if cost is None:
        return False, f"cost budget not evaluated: {recording.usage.cost_note}"
    return round(cost, _COST_DIGITS) <= limit, f"cost ${cost:.6f}, limit is ${limit:.6f}"

"""What the HTTP client saw of one attempt, which the model libraries drop when the attempt fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import msgspec
from msgspec import Struct

from skilllens_records import RunnerSettings, Usage

from . import prices
from .endpoint import RequestFailed

_BYTES_A_TOKEN = 4
_ESTIMATED = (
    "a request that got no usable answer may have been billed: "
    "the spend includes an estimate for its prompt, and nothing for its output"
)


class Receipt(Struct):
    billable_bytes: int = 0
    """The size of the request. Zero if it never left, or the provider turned it down."""
    body: bytes = b""
    failure: RequestFailed | None = None
    """Why the client gave up. A library would wrap it in an error of its own."""


class _Counts(Struct):
    """Chat completions use the first two names; the Responses API and Anthropic the others."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class _Billed(Struct):
    usage: _Counts


_current: ContextVar[Receipt] = ContextVar("receipt")


@contextmanager
def filling(receipt: Receipt) -> Iterator[None]:
    """Have the client write to `receipt` about the request that this task makes."""
    token = _current.set(receipt)
    try:
        yield
    finally:
        _current.reset(token)


def current_receipt() -> Receipt:
    return _current.get(None) or Receipt()


def waste(receipt: Receipt, settings: RunnerSettings, served: str) -> tuple[Usage, str]:
    """What an attempt without a usable reply cost, and a note if that is an estimate."""
    if counts := _stated_counts(receipt.body):
        sent = counts.prompt_tokens or counts.input_tokens
        written, note = counts.completion_tokens or counts.output_tokens, ""
    elif receipt.billable_bytes:
        sent, written, note = receipt.billable_bytes // _BYTES_A_TOKEN, 0, _ESTIMATED
    else:
        return Usage(), ""
    usage = prices.priced(settings, served, input_tokens=sent, output_tokens=written)
    if usage.cost_usd is None:
        return Usage(cost_usd=None, cost_note=usage.cost_note), ""
    return Usage(retry_cost_usd=usage.cost_usd), note


def _stated_counts(body: bytes) -> _Counts | None:
    try:
        counts = msgspec.json.decode(body, type=_Billed).usage
    except (ValueError, RecursionError):
        return None
    return None if counts == _Counts() else counts

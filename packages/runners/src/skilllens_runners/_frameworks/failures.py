"""Turns a provider's error into one line."""

import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from .._scrub import scrub
from .endpoint import RequestFailed

_MAX_MESSAGE_CHARS = 500


def http_failure(status: int, body: object, retry_after: float | None) -> RequestFailed:
    """A failure from an error reply, in OpenAI's or Anthropic's shape or any other."""
    error = body.get("error", body) if isinstance(body, Mapping) else body
    fields = error if isinstance(error, Mapping) else {}
    message = _one_line(fields.get("message") or error or "no message")
    code = str(fields.get("code") or fields.get("type") or "")
    return RequestFailed(f"the provider answered HTTP {status}: {message}", status, retry_after, code)


def seconds_to_wait(retry_after: str) -> float | None:
    """What a Retry-After header asks for, as seconds or as a date."""
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            return float(retry_after)
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def connection_failure(error: BaseException) -> RequestFailed:
    """A failure from a request that got no answer. The causes below it hold the address, so they stay out."""
    kind = type(error.__cause__ or error).__name__
    return RequestFailed(f"the connection to the provider failed ({kind}); check the server and the base URL")


def unreadable_reply(error: BaseException) -> RequestFailed:
    """A failure from an answer that was not in the provider's format."""
    return RequestFailed(
        f"the provider's reply could not be read: {type(error).__name__}: {_one_line(error)}"
    )


def _one_line(value: object) -> str:
    text = " ".join(scrub(str(value)).split())
    return text if len(text) <= _MAX_MESSAGE_CHARS else text[:_MAX_MESSAGE_CHARS] + "…"

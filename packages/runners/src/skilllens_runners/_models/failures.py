"""Turns a provider's error into one line, and keeps the codes that say what kind it is."""

import ssl
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime

from .._scrub import scrub
from .endpoint import RequestFailed

_MAX_MESSAGE_CHARS = 500


class ProviderError(RequestFailed):
    """An error that the provider stated. `said` is its own message, and `codes` all its names for the error."""

    def __init__(
        self, message: str, status: int | None, retry_after: float | None, said: str, codes: frozenset[str]
    ) -> None:
        super().__init__(message, status, retry_after)
        self.said = said
        self.codes = codes


class TooLarge(RequestFailed):
    """An answer that went on past the most that we read."""


class UntrustedCertificate(RequestFailed):
    """The server's certificate could not be verified."""


def http_failure(status: int, body: object, retry_after: float | None) -> RequestFailed:
    """A failure from an error reply, in OpenAI's, Anthropic's or Google's shape or any other."""
    error = body.get("error", body) if isinstance(body, Mapping) else body
    fields = error if isinstance(error, Mapping) else {}
    said = _one_line(fields.get("message") or error or "no message")
    codes = frozenset(_codes(fields))
    if status >= 300:
        return ProviderError(f"the provider answered HTTP {status}: {said}", status, retry_after, said, codes)
    # A gateway that has already sent its 200 gives the status that it meant as the error's code.
    code = str(fields.get("code"))
    meant = int(code) if len(code) == 3 and code.isdecimal() and "400" <= code < "600" else None
    message = f"the provider answered HTTP {status} with {f'error {meant}' if meant else 'an error'}: {said}"
    return ProviderError(message, meant, retry_after, said, codes)


def _codes(fields: Mapping[str, object]) -> Iterator[str]:
    for key in ("code", "type", "error_code", "reason"):
        if isinstance(code := fields.get(key), str):
            yield code.lower()
    # Anthropic's details are one object, and Google's a list of them.
    details = fields.get("details")
    for detail in details if isinstance(details, list) else [details]:
        if isinstance(detail, Mapping):
            yield from _codes({**detail, "details": None})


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
    below: BaseException | None = error
    while below:
        if isinstance(below, ssl.SSLCertVerificationError):
            return UntrustedCertificate(f"the provider's certificate is not trusted ({below.verify_message})")
        below = below.__cause__ or below.__context__
    kind = type(error.__cause__ or error).__name__
    return RequestFailed(
        f"the connection to the provider failed ({kind}); check the server, the base URL and any proxy"
    )


def unreadable_reply(error: BaseException) -> RequestFailed:
    """A failure from an answer that was not in the provider's format."""
    return RequestFailed(
        f"the provider's reply could not be read: {type(error).__name__}: {_one_line(error)}"
    )


def _one_line(value: object) -> str:
    text = " ".join(scrub(str(value)).split())
    return text if len(text) <= _MAX_MESSAGE_CHARS else text[:_MAX_MESSAGE_CHARS] + "…"

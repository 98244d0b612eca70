"""What a failed request means for its trial and for the run."""

import re
from enum import Enum, auto

from .endpoint import RequestFailed
from .failures import ProviderError, TooLarge, UntrustedCertificate


class Cause(Enum):
    PASSING = auto()
    """Another attempt may succeed."""
    OVERLOAD = auto()
    """The provider is too busy for everyone, as a rule for less than a minute."""
    REQUEST = auto()
    """This request would fail again, and others may not."""
    DOUBTFUL = auto()
    """Either this request or the set-up is at fault. Only other requests can tell which."""
    BILLING = auto()
    """No request will succeed until someone pays, or a limit is reset."""
    SETUP = auto()
    """No request will succeed until the user changes something."""


_BILLING_CODES = {
    # OpenAI's
    "insufficient_quota",
    "billing_hard_limit_reached",
    "credit_balance_exhausted",
    "api_key_spend_limit_exceeded",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
    # Anthropic's
    "billing_error",
    "contract_spend_limit_reached",
    "enforced_spend_limit_reached",
    "linked_organization_spend_limit_reached",
}
# Anthropic sends these as a plain 400, with no code of their own.
_BILLING_WORDS = re.compile(r"specified (workspace )?API usage limits|credit balance is too low")
# Gateways send these as a 403, as providers do a key that lacks a permission.
_MODERATION_WORDS = re.compile(r"flagged|moderation|guardrail|content[ _](policy|filter)", re.IGNORECASE)
_TEMPERATURE = re.compile(r"\btemperature\b")
_ABOUT_A_TOOL = re.compile(r"schema|function|tool", re.IGNORECASE)
_OVERLOAD_CODES = {"overloaded_error", "server_is_overloaded"}

_CHECK_KEY = "check the API key in the environment"
_CHECK_ACCESS = "check that the API key may use this model"
_CHECK_MODEL = "check the model id and the base URL"
_SETUP_CODES = {
    "api_key_invalid": _CHECK_KEY,
    "authentication_error": _CHECK_KEY,
    "invalid_api_key": _CHECK_KEY,
    "model_decommissioned": _CHECK_MODEL,
    "model_not_found": _CHECK_MODEL,
    "organization_on_hold": "",
    "unsupported_country_region_territory": "",
    "unsupported_parameter": "",
    "unsupported_value": "",
}
_SETUP_STATUSES = {401: _CHECK_KEY, 407: "check the user and password in the proxy's variable"}
_DOUBTFUL_STATUSES = {403: _CHECK_ACCESS, 404: _CHECK_MODEL, 410: _CHECK_MODEL}


def diagnose(failure: RequestFailed) -> tuple[Cause, str]:
    """The cause, and advice if there is any."""
    status = failure.status
    said, codes = (failure.said, failure.codes) if isinstance(failure, ProviderError) else ("", frozenset())
    if isinstance(failure, UntrustedCertificate):
        return Cause.SETUP, "name a file that holds its authority in SSL_CERT_FILE"
    if status == 402 or codes & _BILLING_CODES or _BILLING_WORDS.search(said):
        return Cause.BILLING, "add credit or raise the limit with the provider, then use --resume"
    if status == 403 and _MODERATION_WORDS.search(" ".join([said, *codes])):
        return Cause.REQUEST, ""
    if status == 400 and _TEMPERATURE.search(said) and not _ABOUT_A_TOOL.search(said):
        return Cause.SETUP, 'set temperature (or judge_temperature) to "unset" in skill-lens.toml'
    if status in _SETUP_STATUSES:
        return Cause.SETUP, _SETUP_STATUSES[status]
    if known := sorted(codes & _SETUP_CODES.keys()):
        return Cause.SETUP, _SETUP_CODES[known[0]]
    if status in _DOUBTFUL_STATUSES:
        return Cause.DOUBTFUL, _DOUBTFUL_STATUSES[status]
    if isinstance(failure, TooLarge):
        return Cause.REQUEST, ""
    if status == 529 or codes & _OVERLOAD_CODES:
        return Cause.OVERLOAD, ""
    if status is None or status in (408, 409, 429) or status >= 500:
        return Cause.PASSING, ""
    return Cause.REQUEST, ""


def denies_access(failure: RequestFailed) -> bool:
    """Whether a doubtful failure is in the words that providers keep for keys and models, not for prompts."""
    return failure.status != 403 or (
        isinstance(failure, ProviderError) and "permission_error" in failure.codes
    )

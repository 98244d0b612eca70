"""Makes a recording fit to be written anywhere."""

import hashlib
import os
import re
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import asdict, replace

from skilllens_records import File

T = TypeVar("T")

_SECRET_NAME = re.compile(r"API_?KEY|SECRET|PASSW|CREDENTIAL|(^|_)(KEY|TOKEN|AUTH|PAT)$", re.IGNORECASE)
# Shorter values are placeholders such as "ollama", and replacing them would alter honest text.
_MIN_SECRET_CHARS = 8
_REDACTED = b"[redacted]"


def valid_unicode(text: str) -> str:
    """`text` without lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def scrub(value: T) -> T:
    """`value` with valid Unicode in every string that it holds, and none of the environment's credentials."""
    try:
        encoded = msgspec.msgpack.encode(value)
    except (UnicodeEncodeError, OverflowError):
        return cast(T, _rewrite(value))
    return cast(T, _rewrite(value)) if any(secret in encoded for secret in _secrets()) else value


@cache
def _secrets() -> list[bytes]:
    values = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    return sorted(
        (os.fsencode(value) for value in values if len(value) >= _MIN_SECRET_CHARS), key=len, reverse=True
    )


def _redact(content: bytes) -> bytes:
    for secret in _secrets():
        content = content.replace(secret, _REDACTED)
    return content


def _rewrite(value: Any) -> Any:
    match value:
        case str():
            return _redact(valid_unicode(value).encode()).decode(errors="replace")
        case File(content=bytes(content)) if (clean := _redact(content)) != content:
            return _rewrite(
                replace(value, content=clean, size=len(clean), digest=hashlib.sha256(clean).hexdigest())
            )
        case msgspec.Struct():
            return type(value)(**{name: _rewrite(item) for name, item in asdict(value).items()})
        case dict():
            return {_rewrite(key): _rewrite(item) for key, item in value.items()}
        case list() | tuple():
            return type(value)(map(_rewrite, value))
    return value

"""Makes a recording fit to be written anywhere."""

from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import asdict

T = TypeVar("T")


def valid_unicode(text: str) -> str:
    """`text` without lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def scrub(value: T) -> T:
    """`value` with valid Unicode in every string that it holds."""
    try:
        msgspec.msgpack.encode(value)
    except (UnicodeEncodeError, OverflowError):
        return cast(T, _rewrite(value))
    return value


def _rewrite(value: Any) -> Any:
    match value:
        case str():
            return valid_unicode(value)
        case msgspec.Struct():
            return type(value)(**{name: _rewrite(item) for name, item in asdict(value).items()})
        case dict():
            return {_rewrite(key): _rewrite(item) for key, item in value.items()}
        case list() | tuple():
            return type(value)(map(_rewrite, value))
    return value

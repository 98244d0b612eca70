"""`re.search` with a time limit."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import trio

from skilllens_schema import Undecidable
from skilllens_schema._internal import POSIX_CLASS, clip

if TYPE_CHECKING:
    import regex

LIMIT_SECONDS = 2.0
_INLINE_SECONDS = 0.005

# `regex` reads `{d}` as fuzzy matching and any `[:name:]` as a class, where `re` sees literal characters.
# A backspace is what YAML and JSON make of `\b` in double quotes.
_SPECIAL = re.compile(
    rf"\\[NpP]\{{[^}}]*\}}|\\.|\{{\d*,?\d*\}}|{POSIX_CLASS}|(?P<brace>\{{)|(?P<colon>\[:)|(?P<backspace>\x08)",
    re.DOTALL,
)
_AS_MEANT: dict[str | None, str] = {"brace": r"\{", "colon": r"[\:", "backspace": r"\b"}


async def search(pattern: str, text: str) -> bool:
    """Whether `pattern` occurs in `text`. A slow search starts again in a thread."""
    try:
        return _compile(pattern).search(text, timeout=_INLINE_SECONDS, concurrent=False) is not None
    except TimeoutError:
        return await trio.to_thread.run_sync(search_blocking, pattern, text, abandon_on_cancel=True)


def search_blocking(pattern: str, text: str) -> bool:
    """`search`, for a caller that is already off the event loop."""
    with _time_limit(pattern):
        return _compile(pattern).search(text, timeout=LIMIT_SECONDS, concurrent=True) is not None


async def count(pattern: str, text: str) -> int:
    """How often `pattern` occurs in `text`."""
    find = partial(_compile(pattern).findall, text, timeout=LIMIT_SECONDS, concurrent=True)
    with _time_limit(pattern):
        return len(await trio.to_thread.run_sync(find, abandon_on_cancel=True))


@contextmanager
def _time_limit(pattern: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise Undecidable(
            f"the pattern {clip(pattern)!r} ran past the limit of {LIMIT_SECONDS:g} s; "
            "rewrite it without nested or overlapping repeats"
        ) from None


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> "regex.Pattern[str]":
    import regex

    plain = _SPECIAL.sub(lambda token: _AS_MEANT.get(token.lastgroup, token[0]), pattern)
    try:
        return regex.compile(plain, regex.VERSION0)
    except regex.error as error:
        raise Undecidable(f"the pattern {clip(pattern)!r} is not valid: {error}") from None

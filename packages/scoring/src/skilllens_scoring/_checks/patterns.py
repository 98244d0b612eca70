"""`re.search` with a time limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import trio

from skilllens_schema import Undecidable
from skilllens_schema._internal import as_meant, clip

if TYPE_CHECKING:
    import regex

LIMIT_SECONDS = 2.0
_INLINE_SECONDS = 0.005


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

    try:
        return regex.compile(as_meant(pattern), regex.VERSION0)
    except regex.error as error:
        raise Undecidable(f"the pattern {clip(pattern)!r} is not valid: {error}") from None

"""Choosing a scripted entry by its pattern."""

from collections.abc import Iterable
from typing import TypeVar

from skilllens_schema import Answer, StandIn
from skilllens_schema._internal import as_meant

from ._protocol import RunnerFault
from ._threads import in_thread

Entry = TypeVar("Entry", Answer, StandIn)
_SECONDS = 2


async def first_match(entries: Iterable[Entry], text: str) -> Entry | None:
    """The first whose `when` occurs in `text`. Raises `RunnerFault` for a pattern that takes too long."""
    import regex

    def search() -> Entry | None:
        for entry in entries:
            try:
                if regex.search(
                    as_meant(entry.when), text, regex.VERSION0, timeout=_SECONDS, concurrent=True
                ):
                    return entry
            except (TimeoutError, regex.error) as error:
                raise RunnerFault(f"the pattern {entry.when!r} cannot be used: {error}", setup=True) from None
        return None

    return await in_thread(search)

"""Keeping evidence and messages short, and in plain words."""

from collections.abc import Sequence

_EVIDENCE_CHARS = 500
_LISTED_ITEMS = 20


def clip(text: str) -> str:
    """`text`, short enough for evidence. The end stays, since messages put their point there."""
    excess, half = len(text) - _EVIDENCE_CHARS, _EVIDENCE_CHARS // 2
    return text if excess <= 0 else f"{text[:half]} [{excess:,} characters cut] {text[-half:]}"


def listing(items: Sequence[str]) -> str:
    """The first few of `items`, and how many are left out."""
    shown, excess = ", ".join(map(clip, items[:_LISTED_ITEMS])), len(items) - _LISTED_ITEMS
    return f"{shown} and {excess:,} more" if excess > 0 else shown or "nothing"


def counted(number: int, one: str, several: str = "") -> str:
    """Such as "1 case" or "2 cases". `several` is for words that do not just take an s."""
    return f"{number:,} {one if number == 1 else several or f'{one}s'}"

"""Characters that models write, and that a reader takes for the ones on a keyboard."""

import re
import unicodedata

_QUOTES = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc\uff07", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\uff02", '"'),
}
# An em dash is not here: nobody takes it for a hyphen.
_OTHERS = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys(["\xa0", "\u202f", "\u205f", *map(chr, range(0x2000, 0x200B))], " "),
    **dict.fromkeys("\xad\u200b\u200e\u200f\u2060\ufe0e\ufe0f\ufeff\r", ""),
    "\u2026": "...",
}
_PLAIN_QUOTES, _PLAIN = str.maketrans(_QUOTES), str.maketrans(_QUOTES | _OTHERS)
_RANGE_OF_CODES = re.compile(r"-(?:\\[xu]|~)|\[:(?:ascii|print):\]|\\p\{ascii\}", re.IGNORECASE)
_PATTERN_SYNTAX = re.compile(r"\\(?:x..|u.{4}|N\{[^{}]*\}|.)|\[[^\[\]]*\]|\{[\d,]*\}|\(\?[a-z]+\)")


def plain(text: str) -> str:
    """`text` as it would be typed."""
    return text if text.isascii() and "\r" not in text else composed(text).translate(_PLAIN)


def plain_pattern(pattern: str) -> str:
    """Only quotes are changed, since a hyphen or a dot would be syntax."""
    return composed(pattern).translate(_PLAIN_QUOTES)


def composed(text: str) -> str:
    """With each accented letter as one character."""
    return unicodedata.normalize("NFC", text)


def has_words(value: str, *, is_pattern: bool) -> bool:
    """A value without a letter or digit is about the punctuation itself, as is a pattern with a range of codes."""
    if is_pattern and _RANGE_OF_CODES.search(value):
        return False
    return any(map(str.isalnum, _PATTERN_SYNTAX.sub("", value) if is_pattern else value))

"""Which known word a misspelt one stands for."""

import re
from collections.abc import Collection
from difflib import get_close_matches

_NEGATIONS = {"not", "no", "non", "never", "without", "anti", "dont", "doesnt", "isnt", "cannot"}
_NEGATIONS |= {"skip", "ignore", "exclude", "forbid", "forbidden", "deny", "ban", "banned", "disable"}
_NEGATIVE_PREFIXES = ("not", "no", "non", "un", "dis")
_OPPOSITES = (
    ("min", "max"),
    ("minimum", "max"),
    ("input", "output"),
    ("read", "write"),
    ("before", "after"),
    ("enable", "disable"),
    ("include", "exclude"),
    ("pass", "fail"),
)
# What people write for a key that is spelt quite differently.
_SYNONYMS = dict.fromkeys(("not_called", "never_called", "uncalled", "must_not_call"), "forbidden")
_A_SLIP = 0.9


def closest(word: str, known: Collection[str], likeness: float = 0.6) -> str | None:
    """The nearest of `known`, unless taking it would turn the meaning round."""
    words = _words(word[:100])
    if (synonym := _SYNONYMS.get("_".join(words))) and synonym in known:
        return synonym
    for guess in get_close_matches(word[:100].lower(), known, 1, likeness):
        if not _reverses(words, _words(guess)):
            return guess
    return None


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name.replace("'", ""))]


def _reverses(typed: list[str], guess: list[str]) -> bool:
    only_typed, only_guessed = set(typed) - set(guess), set(guess) - set(typed)
    for one, other in (*_OPPOSITES, *map(reversed, _OPPOSITES)):
        if one in only_typed and other in only_guessed:
            return True
    if "".join(typed) == "".join(guess):
        return False
    if _is_negative(typed, guess) == _is_negative(guess, typed):
        return False
    # In `nt_contains` the negation itself is what is misspelt.
    is_slip = len(typed) == len(guess) and get_close_matches("".join(typed), ["".join(guess)], 1, _A_SLIP)
    return not (is_slip and not _NEGATIONS.isdisjoint(guess) and _NEGATIONS.isdisjoint(typed))


def _is_negative(words: list[str], beside: list[str]) -> bool:
    """It holds a negation, or a word of `beside` with a prefix such as that of `unlock`."""
    negated = {prefix + word for prefix in _NEGATIVE_PREFIXES for word in beside}
    return not (_NEGATIONS | negated).isdisjoint(words)

"""Telling what a person asked from what a harness wrote."""

import re
import string

from .._redaction import redact

MAX_QUERY_CHARS = 500
# Redaction comes before the cut, which could leave half a key. It need not see all of a pasted file.
_REDACTED_CHARS = 2_500
_KEY_CHARS = string.ascii_letters + string.digits + string.punctuation
_SPACE = re.compile(r"\s*")

_HARNESS_BLOCK = re.compile(
    r"\s*<(system-reminder|task-notification|ide_\w+|(?:local-)?command-[\w-]+)(?:\s[^>]*)?>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_PLACEHOLDERS = {"", "-", "(query not found)"}
_HARNESS_OPENINGS = (
    "<tool_result",
    "[System",
    "[Automated",
    "[Request interrupted",
    "Base directory for this skill:",
    "This session is being continued",
    "<bash-input>",
    "<bash-stdout>",
)
_UPKEEP_VERB = re.compile(r"\b(?:review|audit|explain|update|fix|improve|debug)\b")
_UPKEEP_OBJECT = re.compile(r"\b(?:skills?|docs|readme|workflows?)\b")


def as_query(text: str) -> str:
    """The person's words, redacted and cut. Empty if there are none."""
    start = 0
    while block := _HARNESS_BLOCK.match(text, start):
        start = block.end()
    # A pasted file may be huge, so it is never copied whole.
    start = space.end() if (space := _SPACE.match(text, start)) else start
    is_cut = len(text) > start + _REDACTED_CHARS
    text = text[start : start + _REDACTED_CHARS]
    text = ((is_cut and text.rstrip(_KEY_CHARS)) or text).rstrip()
    if text in _PLACEHOLDERS or text.startswith(_HARNESS_OPENINGS):
        return ""
    return redact(text)[:MAX_QUERY_CHARS].rstrip()


def is_upkeep(query: str, skill: str) -> bool:
    """Whether the query is about the skill, and not a request for its work."""
    text = query.lower()
    has_verb, asks_how = _UPKEEP_VERB.search(text), "how" in text and re.search(r"\bhow\b.*\bworks?\b", text)
    if not has_verb and not asks_how:
        return False
    name = re.compile(rf"\b{re.escape(skill.lower()).replace(re.escape('-'), '[- ]')}\b")
    # In `use code-review on this`, the verb is part of the name.
    has_verb = _UPKEEP_VERB.search(name.sub(" ", text))
    return bool((has_verb and _UPKEEP_OBJECT.search(text)) or ((has_verb or asks_how) and name.search(text)))


def folded(query: str) -> str:
    """The same for queries that differ only in case and spacing."""
    return " ".join(query.lower().split())

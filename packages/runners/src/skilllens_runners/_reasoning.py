"""Reasoning that a server left in the text of a reply."""

import re

_TAG = r"think(?:ing)?"
_OPENING = re.compile(rf"\s*<({_TAG})>")
_ANY_TAG = re.compile(rf"<(/?){_TAG}>")


def without_reasoning(text: str) -> str:
    """The answer that follows the reasoning. An answer that only shows such tags, as code, keeps them."""
    if not (opening := _OPENING.match(text)):
        return _after_lone_closing_tag(text)
    position = 0
    while opening:
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            return ""  # It never got to an answer.
        position = end + len(closing)
        opening = _OPENING.match(text, position)
    return text[position:].lstrip()


def ends_in_reasoning(text: str) -> bool:
    """Whether a reply is reasoning and nothing else."""
    return bool(text.strip()) and not without_reasoning(text).strip()


def _after_lone_closing_tag(text: str) -> str:
    """Some chat templates put the opening tag in the prompt, so the reply has only the closing one."""
    first = _ANY_TAG.search(text)
    if not first or not first[1] or _is_quoted(text, first):
        return text
    return text[first.end() :].lstrip()


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    before = text[: tag.start()]
    in_fence = before.count("```") % 2 == 1
    in_span = before.rpartition("\n")[2].replace("```", "").count("`") % 2 == 1
    in_quotes = before.endswith(('"', "'")) and text.startswith(before[-1], tag.end())
    in_sentence = before.endswith(" ") and not text.startswith("\n", tag.end())
    return in_fence or in_span or in_quotes or in_sentence

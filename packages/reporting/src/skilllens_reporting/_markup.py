"""Markdown in which the text of others stays text."""

import re
from collections.abc import Iterable, Sequence

from ._text import one_line

_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^(?:[-+](?=[\s-]|$)|#)|(?<=^\d)[.)](?=\s)")
# GitHub turns these into links, mentions and emoji even after a backslash. A word joiner prevents it.
_AUTOLINK = re.compile(r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=:)(?=//|\w+:)|(?<=www)(?=\.)")


def escape(text: str) -> str:
    """One line that renders as it reads."""
    text = _MARKUP.sub(r"\\\g<0>", one_line(text).strip())
    return _AUTOLINK.sub("&NoBreak;", text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"))


def fenced(text: str) -> str:
    """A code block that `text` cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escape(line)}" for line in lines)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([escape(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

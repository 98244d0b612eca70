"""Plain words, and keeping a model's or a skill's text from being taken for anything else."""

import re

# Control codes, overrides of text direction, and what XML or UTF-8 cannot hold.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub ignores leading space before `::`, and with Azure and TeamCity reads `##x[` anywhere in a line.
_CI_COMMAND = re.compile(r"^[^\S\n]*(?=::)|#(?=#(?:vso|teamcity)?\[)", re.MULTILINE)


def visible(text: str) -> str:
    """`text` with control codes spelt out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def plain_text(text: str) -> str:
    """`text`, made safe for a terminal and for a CI log."""
    return _CI_COMMAND.sub(lambda found: found[0] + "\\", visible(text))


def one_line(text: str) -> str:
    """`text` with its line breaks spelt out too."""
    return visible(text).replace("\n", "\\n")


def counted(number: int, one: str, several: str = "") -> str:
    """Such as "1 case" or "2 cases". `several` is for words that do not just take an s."""
    return f"{number:,} {one if number == 1 else several or f'{one}s'}"

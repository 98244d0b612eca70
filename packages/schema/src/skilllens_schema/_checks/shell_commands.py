"""What a shell command plainly does to files. Some agents read, search and write only through their shell."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import lru_cache

_LONGEST = 20_000
_HERE_DOCUMENT = re.compile(
    r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)""", re.DOTALL | re.MULTILINE
)
_COMMAND = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|(?!&&|\|\|)[^;\n])+""", re.DOTALL)
_ACTION_OF = {
    **dict.fromkeys(("cat", "head", "tail", "nl", "less", "more", "bat", "sed", "awk"), "read"),
    **dict.fromkeys(("tee", "touch", "rm", "mv", "cp", "truncate"), "write"),
    **dict.fromkeys(("grep", "rg", "find", "fd", "ls"), "search"),
    **dict.fromkeys(("curl", "wget"), "web"),
}
_PUNCTUATION = "();|&<>\n"


def subjects_in(command: str, action: str) -> list[str]:
    """The paths, queries or addresses on which `command` shows the action. What a program does inside stays unseen."""
    return [subject for each, subject in _effects(command[:_LONGEST]) if each == action]


def commands_in(line: str) -> list[str]:
    """The commands that run one after another, without the text of here-documents."""
    return [each.strip("&| \t") for each in _COMMAND.findall(_HERE_DOCUMENT.sub(r"\2", line[:_LONGEST]))]


@lru_cache(maxsize=1024)
def _effects(command: str) -> tuple[tuple[str, str], ...]:
    lexer = shlex.shlex(_HERE_DOCUMENT.sub(r"\2", command), posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    try:
        tokens = iter([*lexer, ";"])
    except ValueError:
        return ()
    found: list[tuple[str, str]] = []
    words: list[str] = []
    for token in tokens:
        if not token or token.strip(_PUNCTUATION):
            words.append(token)
        elif token in (">", ">>", "&>", ">|", "<", ">&"):
            words = words[:-1] if words and words[-1].isdecimal() else words
            if not (path := next(tokens, "")).startswith("/dev/") and token != ">&":
                found.append(("read" if token == "<" else "write", path))
        else:
            found += _of_program(words)
            words = []
    return tuple((action, subject.removeprefix("./")) for action, subject in found)


def _of_program(words: list[str]) -> Iterator[tuple[str, str]]:
    if not words or not (action := _ACTION_OF.get(program := posixpath.basename(words[0]))):
        return
    operands = [word for word in words[1:] if not word.startswith("-") and not word.isdecimal()]
    if program in ("sed", "awk"):
        operands = operands[1:]
        action = "write" if any(word.startswith("-i") for word in words) else action
    elif program == "cp":
        operands = operands[-1:]
    yield from ((action, each) for each in operands or ["."] * (action == "search"))

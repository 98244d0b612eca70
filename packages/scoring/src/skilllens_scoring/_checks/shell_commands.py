"""What a shell command plainly does. Some agents read, search and write only through their shell."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_LONGEST = 200_000
_DEEPEST_SHELL = 3
_ACTION_OF = {
    **dict.fromkeys(
        ("cat", "head", "tail", "nl", "less", "more", "bat", "sed", "awk", "source", "."), "read"
    ),
    **dict.fromkeys(("tee", "touch", "rm", "mv", "cp", "truncate"), "write"),
    **dict.fromkeys(("grep", "rg", "find", "fd", "ls"), "search"),
    **dict.fromkeys(("curl", "wget"), "web"),
}
_WRAPPERS = {"env", "sudo", "time", "timeout", "nice", "nohup", "command", "exec", "xargs"}
_WRAPPER_ARGUMENT = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SHELLS = {"sh", "bash", "zsh", "dash"}
_WRITING = {">", ">>", "&>", "&>>", ">|"}


class Simple(NamedTuple):
    """One program with its arguments, or one redirection."""

    text: str
    program: str = ""
    effects: tuple[tuple[str, str], ...] = ()
    """Each is an action, and its path, query or address."""


class Line(NamedTuple):
    code: str
    """Without comments, and without the text that a here-document only writes to a file."""
    commands: tuple[Simple, ...]


@lru_cache(maxsize=1024)
def parse(line: str, depth: int = 0) -> Line:
    """What a program does inside stays unseen."""
    source = bytearray(line[:_LONGEST].encode(errors="replace"))
    commands: list[Simple] = []
    unread = [_parser().parse(bytes(source)).root_node]
    while unread:
        node = unread.pop()
        if node.type == "comment" or (node.type == "heredoc_body" and _reader_of(node) in ("cat", "tee")):
            source[node.start_byte : node.end_byte] = b"\0" * (node.end_byte - node.start_byte)
        elif node.type == "heredoc_body" and _reader_of(node) in _SHELLS and depth < _DEEPEST_SHELL:
            commands += parse(_text(node), depth + 1).commands
        elif node.type == "command":
            commands += _of_command(node, depth)
        elif node.type == "file_redirect":
            commands += _of_redirection(node)
        unread += reversed(node.children)
    return Line(
        source.replace(b"\0", b"").decode(errors="replace").strip() + line[_LONGEST:], tuple(commands)
    )


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _word(node: "Node") -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _words(command: "Node") -> list[str]:
    """From the program on, which a wrapper such as `timeout 5` only starts."""
    words = [_word(each) for field in ("name", "argument") for each in command.children_by_field_name(field)]
    while words and posixpath.basename(words[0]) in _WRAPPERS:
        words = words[1:]
        while words and _WRAPPER_ARGUMENT.fullmatch(words[0]):
            words = words[1:]
    return [posixpath.basename(words[0]), *words[1:]] if words else [""]


def _reader_of(here_document: "Node") -> str:
    """The program that it is fed to; empty if that passes it on through a pipe."""
    redirection = here_document.parent
    if not (redirection and redirection.parent) or any(
        each.type == "pipeline" for each in redirection.children
    ):
        return ""
    command = redirection.parent.child_by_field_name("body")
    while command and command.type in ("list", "pipeline"):
        command = command.named_children[-1]
    return _words(command)[0] if command else ""


def _of_command(node: "Node", depth: int) -> Iterator[Simple]:
    program, *arguments = _words(node)
    if program in _SHELLS and arguments[:-1] in (["-c"], ["-lc"]) and depth < _DEEPEST_SHELL:
        yield from parse(arguments[-1], depth + 1).commands
    else:
        effects = ((action, each.removeprefix("./")) for action, each in _effects(program, arguments))
        yield Simple(_text(node), program, tuple(effects))


def _of_redirection(node: "Node") -> Iterator[Simple]:
    operators, target = {each.type for each in node.children}, node.child_by_field_name("destination")
    action = "write" if operators & _WRITING else "read" if "<" in operators else ""
    if action and target and not (path := _word(target)).startswith("/dev/"):
        yield Simple("", effects=((action, path.removeprefix("./")),))


def _effects(program: str, arguments: list[str]) -> Iterator[tuple[str, str]]:
    if not (action := _ACTION_OF.get(program)):
        return
    operands = [word for word in arguments if not word.startswith("-") and not word.isdecimal()]
    if program in ("sed", "awk"):
        operands = operands[1:]
        action = "write" if any(word.startswith(("-i", "--in-place")) for word in arguments) else action
    elif program in ("grep", "rg"):
        yield from (("read", each) for each in operands[1:])
    elif program == "cp":
        yield from (("read", each) for each in operands[:-1])
        operands = operands[-1:]
    yield from ((action, each) for each in operands or ["."] * (action == "search"))

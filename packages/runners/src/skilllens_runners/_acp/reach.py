"""Whether a tool call names a path outside the workspace.

This reads what the agent says that it will do, so a program that computes a path gets past it. The sandbox is
what confines the agent.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_COMMAND_KEYS = {"command", "commands", "cmd", "script"}
_PATH_WORDS = {
    *("path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder"),
    *("cwd", "workdir", "source", "src", "target", "destination", "dest"),
}
# A key that ends in one of these holds text, whatever the text starts with.
_TEXT_WORDS = {
    *("content", "contents", "text", "string", "str", "diff", "patch", "body", "data"),
    *("title", "description", "prompt", "query", "skill"),
}
_DEVICES = {"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}
_URL = re.compile(r"\b[a-z][a-z0-9+.-]{0,20}://[^\s;|&<>()`]*", re.IGNORECASE)
_SHELL = re.compile(r"^\s*(?:/usr(?:/local)?|/opt/homebrew)?/bin/(?:ba|z|da|k|fi)?sh(?=\s|$)")
_WRITTEN_DOCUMENT = re.compile(
    r"^((?:cat|tee)\b[^\n|<]*<<-?\s*(['\"]?)(\w+)\2[^\n|]*)\n.*?^\s*\3$", re.DOTALL | re.MULTILINE
)
_CLOSING_TAG = re.compile(r"</\w+>")
_HOME = re.compile(r"~|\$HOME\b|\$\{HOME\}")


def path_outside(call: Any, workspace: Path) -> str | None:
    """The first such path, as the agent wrote it."""
    root = os.path.realpath(workspace)
    return next((path for path in _paths(call, "", str(workspace)) if _is_outside(path, root)), None)


def _paths(value: Any, key: str, workspace: str) -> Iterator[str]:
    if key in _COMMAND_KEYS and isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = " ".join(value)
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _paths(inner, name, workspace)
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, key, workspace)
    elif isinstance(value, str):
        text = value.replace("file://", "")
        last_word = "".join(re.findall("[A-Z]?[a-z]+", key)[-1:]).lower()
        if last_word in _COMMAND_KEYS:
            yield from _words(text, workspace)
        elif last_word in _PATH_WORDS or (
            last_word not in _TEXT_WORDS and text.startswith(("/", "~", "../"))
        ):
            yield from () if _URL.match(text) else (text,)


def _words(command: str, workspace: str) -> Iterator[str]:
    """Any word may be a path. Quotes are dropped, since they may hold the script of another shell."""
    command = _WRITTEN_DOCUMENT.sub(r"\1", _SHELL.sub("", command))
    command = _CLOSING_TAG.sub(" ", _URL.sub(" ", command))
    # The workspace's own path may have spaces in it.
    command = re.sub(rf"{re.escape(workspace)}(?![\w.-])|\$PWD\b|\$\{{PWD\}}|\$\(pwd\)", ".", command)
    for word in re.findall(r"[^\s;|&<>()\[\]`=,]+", re.sub(r"""["'\\]""", "", command)):
        yield re.sub(r"^(?:-[A-Za-z]|@)(?=[/~.])", "", word)


def _is_outside(path: str, root: str) -> bool:
    if path in _DEVICES:
        return False
    try:
        return bool(_HOME.match(path)) or not Path(os.path.realpath(Path(root, path))).is_relative_to(root)
    except (OSError, ValueError):
        return True

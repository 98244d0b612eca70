"""The formats that we read. Unrelated tools share their files' names, so shape decides, in this order."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .._config.table import Format
from .._parsing.tree import Node
from . import (
    cases_yaml,
    evals_json,
    harbor,
    native,
    plugin_eval,
    promptfoo,
    skill_up,
    skill_validator,
    skillgrade,
    tessl,
    vally,
    waza,
)
from .foreign import ForeignReader


class FileFormat(NamedTuple):
    name: Format
    recognises: Callable[[Node, Path], bool]
    read: Callable[[ForeignReader, Node], None]
    is_lenient: bool = False
    """Many a file that is no suite has this shape, so its name or its place must speak for it too."""


class FolderFormat(NamedTuple):
    """Each folder is one case."""

    name: Format
    recognises: Callable[[set[str]], bool]
    """By the names in the folder."""
    read: Callable[[ForeignReader], None]
    skills_in: str = ""
    """The one folder in it that may hold skills."""


_NATIVE = FileFormat("native", native.recognises, native.read, is_lenient=True)
_FILE_FORMATS = (
    FileFormat("skill-up", skill_up.recognises, skill_up.read),
    FileFormat("vally", vally.recognises, vally.read),
    FileFormat("skill-validator", skill_validator.recognises, skill_validator.read),
    FileFormat("waza", waza.recognises, waza.read),
    FileFormat("promptfoo", promptfoo.recognises, promptfoo.read),
    FileFormat("skillgrade", skillgrade.recognises, skillgrade.read),
    FileFormat("cases-yaml", cases_yaml.recognises, cases_yaml.read, is_lenient=True),
    _NATIVE,
    FileFormat("triggers", evals_json.holds_only_triggers, evals_json.read, is_lenient=True),
    FileFormat("evals-json", evals_json.recognises, evals_json.read, is_lenient=True),
)
_FOLDER_FORMATS = (
    FolderFormat("plugin-eval", plugin_eval.recognises, plugin_eval.read),
    FolderFormat("tessl", tessl.recognises, tessl.read),
    FolderFormat("harbor", harbor.recognises, harbor.read, skills_in="environment"),
)


def file_format(root: Node, path: Path, *, is_named: bool = False) -> FileFormat | None:
    """YAML that `is_named` as a suite gets the strict reader, which says what is wrong with it."""
    fallback = _NATIVE if is_named and not path.suffix.startswith(".json") else None
    return next((each for each in _FILE_FORMATS if each.recognises(root, path)), fallback)


def folder_format(names: set[str]) -> FolderFormat | None:
    return next((each for each in _FOLDER_FORMATS if each.recognises(names)), None)

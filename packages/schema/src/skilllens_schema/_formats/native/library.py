"""Tool libraries: files of mock tools that several eval files share."""

import os
from pathlib import Path

from ..._diagnostics import Diagnostic
from ..._model.tools import MockTool
from ..._parsing.reader import PLACEHOLDER, Reader, collecting
from ..._parsing.text import read_text
from ..._parsing.tree import Node, parse_yaml
from .tools import read_tools

YAML_SUFFIXES = (".yaml", ".yml")


def read_library(text: str, path: Path, problems: list[Diagnostic]) -> tuple[MockTool, ...]:
    """The tools in a library's text."""
    reader, root = Reader(path, problems), parse_yaml(text, str(path), problems)
    if PLACEHOLDER in text:
        reader.refuse_placeholders(root)
    fields = reader.fields(root, "a tool library", ("tools",), ("tools",))
    return tuple(tool for _, tool in read_tools(reader, fields.get("tools"), {}, {}))


class Libraries:
    """Reads each library once, however many eval files import it."""

    def __init__(self) -> None:
        self._read: dict[str, tuple[MockTool, ...] | None] = {}
        self._problems: dict[str, list[Diagnostic]] = {}

    def imported(self, reader: Reader, node: Node | None) -> tuple[dict[str, MockTool] | None, list[Path]]:
        """The tools that `tool_libraries` brings, or `None` if one cannot be read; and the files."""
        tools: dict[str, MockTool] = {}
        homes: dict[str, Path] = {}
        files: dict[str, Path] = {}
        whole = True
        for entry in reader.items(node, "`tool_libraries`"):
            found = _files(reader, entry)
            whole &= bool(found)
            for path in found:
                if (real := os.path.realpath(path)) in files:
                    reader.error(entry, "duplicate-library", f"{path} is imported twice", "import it once")
                    continue
                files[real] = path
                library = self._load(real, path, reader.problems)
                whole &= library is not None
                for tool in library or ():
                    if tool.name in tools:
                        message = f"the tool {tool.name!r} is in both {homes[tool.name]} and {path}"
                        reader.error(entry, "duplicate-tool", message, "rename one")
                    tools[tool.name], homes[tool.name] = tool, path
        return tools if whole else None, list(files.values())

    def _load(self, real: str, path: Path, problems: list[Diagnostic]) -> tuple[MockTool, ...] | None:
        if real not in self._read:
            self._read[real], self._problems[real] = None, []
            with collecting(self._problems[real]):
                self._read[real] = read_library(read_text(path), path, self._problems[real])
        # An error in it is one of every file that imports it.
        problems += self._problems[real]
        return self._read[real]


def _files(reader: Reader, entry: Node) -> list[Path]:
    name = reader.words(entry, "a tool library's path")
    if not name.strip():
        return []
    if Path(name).is_absolute():
        reader.error(
            entry, "bad-path", f"the library path {name!r} is absolute", "make it relative to this file"
        )
        return []
    path = reader.path.parent / name
    if os.path.isfile(path):
        return [path]
    found = (
        sorted(each for each in path.glob("*") if each.suffix in YAML_SUFFIXES) if os.path.isdir(path) else []
    )
    if not found:
        reader.error(
            entry, "missing-file", f"there is no tool library at {path}", "paths start from this file"
        )
    return found

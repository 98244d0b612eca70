"""Writing YAML that reads the same under YAML 1.1, YAML 1.2 and the eval loader."""

import json
import sys
import textwrap
from typing import Any

import yaml

_NUMBER_STARTS = tuple("0123456789+-.")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = None
    # Parsers disagree on what is a number (`1e3`) and on what ends a line (NEL, LS).
    if text.startswith(_NUMBER_STARTS) or not text.replace("\n", "").isprintable():
        style = '"'
    elif "\n" in text:
        # A block that keeps blank lines at its end would also end the document.
        style = '"' if text == "\n" or text.endswith("\n\n") else "|"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def list_item(fields: dict[str, Any]) -> str:
    """One entry of a top-level key's list."""
    text = yaml.dump([fields], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)
    return textwrap.indent(text, "  ")


def one_line(value: Any) -> str:
    """JSON that cannot break out of a comment."""
    return _printable(json.dumps(value, ensure_ascii=False))


def comment(text: str) -> str:
    """Any text as lines of a comment."""
    return "".join(f"# {_printable(line)}".rstrip() + "\n" for line in text.splitlines())


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)

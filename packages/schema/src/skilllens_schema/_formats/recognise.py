"""What a file's name and shape say about it."""

import re
from pathlib import Path

from .._diagnostics import Diagnostic
from .._parsing.json_tree import parse_json
from .._parsing.tree import Node, parse_yaml

_RESULTS = re.compile(
    r"(.*[-_.])?(results?|report|benchmark|grading|timing|feedback|history|metadata|manifest|schema|package)"
)
_SUITE_NAMES = re.compile(r"evals?|cases|routing|.*\.eval|.*trigger.*|.*[-_](evals?|cases|queries|tests)")
_SUITE_WORDS = re.compile(r"\b(prompt|query|task|instruction|cases|should_trigger|mock_input)[\"']?\s*:")


def parse(text: str, path: Path, problems: list[Diagnostic]) -> Node:
    if path.suffix == ".jsonl":
        text = "[" + re.sub(r"(?<=\})(?=[ \t]*\n\s*\{)", ",", text) + "]"
    return (parse_json if path.suffix in (".json", ".jsonl") else parse_yaml)(text, str(path), problems)


def holds_results(path: Path) -> bool:
    """What another tool wrote. It may repeat the queries, and so have the shape of a suite."""
    return path.suffix.startswith(".json") and bool(_RESULTS.fullmatch(path.stem.lower()))


def looks_like_suite(path: Path, text: str = "") -> bool:
    """For a file that cannot be read: whether passing over it could hide cases."""
    return bool(_SUITE_NAMES.fullmatch(path.stem.lower()) or has_suite_words(text))


def has_suite_words(text: str) -> bool:
    return bool(_SUITE_WORDS.search(text))


def top_of(root: Node) -> dict[str, Node]:
    """The keys of a mapping, and none of anything else."""
    return root.value if isinstance(root.value, dict) else {}


def entries_have(node: Node | None, keys: set[str]) -> bool:
    """Whether it is a list with a mapping that has one of the keys."""
    entries = node.value if node and isinstance(node.value, list) else ()
    return any(isinstance(entry.value, dict) and not keys.isdisjoint(entry.value) for entry in entries)

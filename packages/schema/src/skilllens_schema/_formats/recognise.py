"""Which format a file is in. Names are shared by unrelated tools, so its shape decides."""

import re
from pathlib import Path

from .._config.table import Format
from .._diagnostics import Diagnostic
from .._parsing.json_tree import parse_json
from .._parsing.tree import Node, parse_yaml
from . import cases_yaml
from .dialects import CASE, FILE
from .evals_json import entries_of, is_trigger, prompt_of

_RESULTS = re.compile(
    r"(.*[-_.])?(results?|report|benchmark|grading|timing|feedback|history|metadata|manifest|schema|package)"
)
_SUITE_NAMES = re.compile(r"evals?|cases|routing|.*\.eval|.*trigger.*|.*[-_](evals?|cases|queries|tests)")
_SUITE_WORDS = re.compile(r"\b(prompt|query|task|instruction|cases|should_trigger|mock_input)[\"']?\s*:")
_NATIVE_KEYS = {"task", "sessions"}


def parse(text: str, path: Path, problems: list[Diagnostic]) -> Node:
    if path.suffix == ".jsonl":
        text = "[" + re.sub(r"(?<=\})(?=[ \t]*\n\s*\{)", ",", text) + "]"
    return (parse_json if path.suffix in (".json", ".jsonl") else parse_yaml)(text, str(path), problems)


def holds_results(path: Path) -> bool:
    """What another tool wrote. It may repeat the queries, and so have the shape of a suite."""
    return path.suffix.startswith(".json") and bool(_RESULTS.fullmatch(path.stem.lower()))


def looks_like_suite(path: Path, text: str = "") -> bool:
    """For a file that cannot be read: whether passing over it could hide cases."""
    return bool(_SUITE_NAMES.fullmatch(path.stem.lower()) or _SUITE_WORDS.search(text))


def format_of(root: Node, path: Path) -> Format | None:
    """`None` if the file is no suite that we can read."""
    top = root.value if isinstance(root.value, dict) else {}
    is_yaml = not path.suffix.startswith(".json")
    if _entries_have(top.get("tasks"), {"instruction", "graders"}) or (
        path.name == "eval.yaml" and "tasks" in top and "defaults" in top
    ):
        return "skillgrade"
    if _entries_have(root, set(cases_yaml.KEYS)) and not _entries_have(root, set(CASE["prompt"])):
        return "cases-yaml"
    if is_yaml and _is_native(top, path):
        return "native"
    entries = entries_of(root)
    if any(prompt_of(node) or meaning in ("positives", "negatives") for meaning, node in entries):
        return "triggers" if all(is_trigger(*entry) for entry in entries) else "evals-json"
    is_empty_suite = root.value == [] or any(top[key].value == [] for key in FILE["cases"] if key in top)
    return "evals-json" if path.stem == "evals" and is_empty_suite else None


def _is_native(top: dict[str, Node], path: Path) -> bool:
    """A native file with a mistake must get the strict reader, and not pass for a dialect."""
    cases = top.get("cases")
    if (
        path.stem.endswith(".eval")
        or "tool_libraries" in top
        or any(_entries_have(node, _NATIVE_KEYS) and key not in FILE["cases"] for key, node in top.items())
    ):
        return True
    foreign = {*CASE["fires"], *CASE["winner"], *CASE["expected"], "expectations", "id"}
    return cases is not None and (_entries_have(cases, _NATIVE_KEYS) or not _entries_have(cases, foreign))


def _entries_have(node: Node | None, keys: set[str]) -> bool:
    entries = node.value if node and isinstance(node.value, list) else ()
    return any(isinstance(entry.value, dict) and not keys.isdisjoint(entry.value) for entry in entries)

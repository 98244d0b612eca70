"""Whether a pattern, a schema or a path can ever be evaluated."""

import json
import re
import warnings
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any
from urllib.parse import unquote

from .reader import Reader
from .tree import Node

# The matcher unrolls required repeats when it compiles, where no time limit applies.
MAX_REPEATS = 10_000
_REPEATS = (_parser.MAX_REPEAT, _parser.MIN_REPEAT, _parser.POSSESSIVE_REPEAT)
_LITERALS = ("const", "enum", "default", "examples")
_WILDCARD = re.compile(r"[*?\[]")
_CHARACTER_SET = re.compile(r"\[!?+\]?+[^\]]*\]")

POSIX_CLASS = r"\[:(?:alnum|alpha|ascii|blank|cntrl|digit|graph|lower|print|punct|space|upper|word|xdigit):\]"
_ESCAPE_OR_SET = re.compile(r"\\.|\[\^?+\]?+(?:\\.|\[:[\w<>]+:\]|[^\]\\])*+\]?", re.DOTALL)
_UNICODE_CLASS = re.compile(r"\\([pP](?:\{[\w=]+\}|[A-Z]))|\\.", re.DOTALL)
_LIKE_A_CLASS = re.compile(r"\[:[\w<>]+:\]")
_BETWEEN_SLASHES = re.compile(r"(?:\(\?\w+\))?/.+/(?:i|g|gi|ig|im|gm|gim)")
# What double quotes make of `\begin`, `\frac`, `\textbf` or `C:\new`.
_EATEN_BACKSLASH = re.compile(r"[\a\x08\f\v\x85\u2028\u2029]|(?:^[\t\r]|\b[C-Z]:[\t\r\n])(?=[a-z])")


def check_pattern(reader: Reader, node: Node, pattern: str) -> None:
    """Refuse a pattern that cannot be evaluated, and warn of one that says something else than it seems to."""
    if problem := pattern_problem(pattern):
        reader.error(node, "bad-regex", *problem)
    elif surprise := _surprise(pattern):
        reader.warn(node, "misread-pattern", *surprise)


@lru_cache(maxsize=1024)
def _surprise(pattern: str) -> tuple[str, str] | None:
    if _BETWEEN_SLASHES.fullmatch(pattern):
        return "the slashes and the flags after them are matched as text", "remove them; `(?i)` ignores case"
    for part in _ESCAPE_OR_SET.findall(pattern):
        if re.fullmatch(POSIX_CLASS, part):
            return f"{part} matches one of those characters, and is no class", f"write [{part}]"
        for name in _LIKE_A_CLASS.findall(part, 1):
            if not re.fullmatch(POSIX_CLASS, name):
                return f"there is no class {name}", r"use one such as [:digit:], or \b for the edge of a word"
    return None


def check_phrase(reader: Reader, node: Node, phrase: str) -> None:
    """Warn of literal text in which a backslash seems to have been read as an escape."""
    if not (node.block or phrase.isprintable()) and _EATEN_BACKSLASH.search(phrase):
        message = (
            f"double quotes turn a backslash into a control character, so this looks for {phrase[:60]!r}"
        )
        reader.warn(node, "changed-text", message, "write the backslash twice")


@lru_cache(maxsize=1024)
def pattern_problem(pattern: str) -> tuple[str, str] | None:
    """What is wrong, and the fix."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # The matcher knows Unicode's classes, and this parser does not.
            tree = _parser.parse(_UNICODE_CLASS.sub(lambda found: r"\w" if found[1] else found[0], pattern))
        repeats = _required_repeats(tree) if "{" in pattern else 1
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        return f"not a valid regular expression: {error}", "put a backslash before a literal symbol"
    if repeats > MAX_REPEATS:
        return f"the pattern's repeat counts multiply past the limit of {MAX_REPEATS:,}", "lower them"
    return None


def _required_repeats(part: Any) -> int:
    if not isinstance(part, _parser.SubPattern | list | tuple):
        return 1
    if isinstance(part, tuple) and part and any(part[0] is repeat for repeat in _REPEATS):
        least, _, repeated = part[1]
        return int(max(least, 1) * _required_repeats(repeated))
    return max(map(_required_repeats, part), default=1)


def read_schema(reader: Reader, node: Node, what: str) -> dict[str, Any]:
    """A valid JSON Schema, untouched."""
    schema = reader.data(node, what)
    if schema is not None and (problem := schema_problem(json.dumps(schema))):
        steps, message = problem
        place = node
        message += f" (at {'/'.join(map(str, steps))})" if steps else ""
        for step in steps:
            place = place.value[step]  # type: ignore[assignment]
        reader.error(
            place, "bad-schema", f"{what} is not a valid JSON Schema: {message}", "correct this keyword"
        )
    return schema or {}


@lru_cache(maxsize=1024)
def schema_problem(schema_json: str) -> tuple[tuple[Any, ...], str] | None:
    """The path to what is wrong in a schema, and what that is."""
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for

    schema = json.loads(schema_json)
    if not isinstance(schema.get("$schema", ""), str):
        return ("$schema",), "`$schema` must be text"
    try:
        # Without formats: a tool's patterns are written for JavaScript, and only handed on.
        validator: Any = validator_for(schema, Draft202012Validator)
        validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        return tuple(error.absolute_path), error.message[:200]
    except ValueError as error:
        return ("$schema",), str(error)
    return None


def check_schema_patterns(reader: Reader, node: Node) -> None:
    """For a schema that we will evaluate, and not only hand on."""
    if isinstance(node.value, list):
        for item in node.value:
            check_schema_patterns(reader, item)
    for key, child in node.value.items() if isinstance(node.value, dict) else ():
        if key == "pattern" and isinstance(child.value, str):
            check_pattern(reader, child, child.value)
        for name in child.value if key == "patternProperties" and isinstance(child.value, dict) else ():
            check_pattern(reader, child.key(name), name)
        if key not in _LITERALS:
            check_schema_patterns(reader, child)


def check_references(reader: Reader, root: Node, node: Node) -> None:
    """Nothing is fetched, so a `$ref` must point into its own schema."""
    if isinstance(node.value, list):
        for item in node.value:
            check_references(reader, root, item)
    if not isinstance(node.value, dict) or ("$id" in node.value and node is not root):
        return
    for key, child in node.value.items():
        if key == "$ref" and isinstance(child.value, str) and not _resolves(root, child.value):
            message = f"`$ref` {child.value!r} leads nowhere in this schema"
            reader.error(child, "bad-schema", message, "point it at an entry of `$defs`")
        if key not in _LITERALS:
            check_references(reader, root, child)


def _resolves(root: Node, reference: str) -> bool:
    if not reference.startswith("#/"):
        return True
    target: Node | None = root
    for step in unquote(reference[2:]).split("/"):
        target = target and _child(target, step.replace("~1", "/").replace("~0", "~"))
    return target is not None


def _child(node: Node, key: str) -> Node | None:
    if isinstance(node.value, list) and re.fullmatch("0|[1-9][0-9]{0,8}", key) and int(key) < len(node.value):
        return node.value[int(key)]
    return node.value.get(key) if isinstance(node.value, dict) else None


def path_problem(path: str) -> str | None:
    """Why `path` cannot name a file in a workspace."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not parts or not path.strip():
        return "is empty"
    if path.startswith("/") or re.match(r"[A-Za-z]:[\\/]", path):
        return "is absolute"
    if ".." in parts:
        return "holds `..`"
    if "\0" in path or any(len(part.encode(errors="replace")) > 255 for part in parts):
        return "is not a possible file name"
    return None


def glob_problem(pattern: str, *, alone: bool) -> str | None:
    """Why `pattern` cannot pick a file in a workspace."""
    if problem := path_problem(pattern):
        return problem
    if "\\" in pattern:
        return "holds a backslash, but folders are separated by `/`"
    if pattern.endswith("/"):
        return "ends in `/`, but only files match"
    if any("[" in _CHARACTER_SET.sub("", part) for part in pattern.split("/")):
        return "opens a set with `[` and does not close it"
    ranges = (pair for each in _CHARACTER_SET.findall(pattern) for pair in re.findall("(.)-(.)", each[1:-1]))
    if any(low > high for low, high in ranges):
        return "has a range that runs backwards"
    if alone and pattern and not _WILDCARD.search(pattern):
        return "has no wildcard, so give it as a plain path"
    return None


# `regex` reads `{d}` as fuzzy matching and any `[:name:]` as a class, where `re` sees literal characters.
# A backspace is what YAML and JSON make of `\b` in double quotes.
_SPECIAL = re.compile(
    rf"\\[NpP]\{{[^}}]*\}}|\\.|\{{\d*,?\d*\}}|{POSIX_CLASS}|(?P<brace>\{{)|(?P<colon>\[:)|(?P<backspace>\x08)",
    re.DOTALL,
)
_AS_MEANT: dict[str | None, str] = {"brace": r"\{", "colon": r"[\:", "backspace": r"\b"}


def as_meant(pattern: str) -> str:
    """An author's pattern, spelt so that the `regex` library reads it as they meant it."""
    return _SPECIAL.sub(lambda token: _AS_MEANT.get(token.lastgroup, token[0]), pattern)

"""`SKILL.md` against the Agent Skills specification and what agent products add to it."""

import os
import re
import unicodedata
from pathlib import Path

from msgspec.structs import replace

from .._diagnostics import Diagnostic, Location, nearest
from .._formats.skillmaker import bundle_of
from .._parsing.reader import Fields, Reader, collecting
from .._parsing.skill_file import read_frontmatter
from .._parsing.tree import Node
from .._spelling import closest
from .references import check_references

_SPECIFIED_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_CLAUDE_CODE_FLAGS = ("disable-model-invocation", "user-invocable", "background")
_CLAUDE_CODE_KEYS = (
    *_CLAUDE_CODE_FLAGS,
    *("when_to_use", "argument-hint", "arguments", "disallowed-tools", "model", "effort"),
    *("context", "agent", "hooks", "paths", "shell"),
)
_OPENCLAW_KEYS = ("homepage", "command-dispatch", "command-tool", "command-arg-mode")
_HERMES_KEYS = ("version", "author", "platforms", "required_environment_variables")
_KEYS = (*_SPECIFIED_KEYS, *_CLAUDE_CODE_KEYS, *_OPENCLAW_KEYS, *_HERMES_KEYS)
# Their authors expect an effect that no product gives them. Any other unknown key is a mere label.
_IDLE_KEYS = {
    **dict.fromkeys(
        ("trigger", "triggers", "auto-trigger", "activation"), "say when to use the skill in `description`"
    ),
    "tools": "write `allowed-tools`",
}
_RESERVED_WORDS = re.compile("claude|anthropic")
_VALIDATOR = "the specification's validator"
_MAX_CHARS = {"name": 64, "description": 1024, "compatibility": 500}
_MAX_LINES, _MAX_TOKENS, _CHARS_PER_TOKEN = 500, 5000, 4
_TOP = Node("", 0, 0)


def skill_problems(text: str, path: Path, *, strict: bool) -> list[Diagnostic]:
    """What keeps the skill from working or, if `strict`, from being valid by the specification alone. And advice."""
    reader = Reader(path, [])
    with collecting(reader.problems):
        fields, body = read_frontmatter(text, reader)
        has_frontmatter = len(body) < len(text)
        if not text.startswith("---") or not (has_frontmatter or reader.problems):
            advice = "start with `name` and `description` between two `---` lines"
            reader.error(_TOP, "frontmatter", "the file does not open with frontmatter", advice)
        if has_frontmatter:
            _check_name(reader, fields, strict)
            _check_description(reader, fields)
            _check_other_keys(reader, fields)
            if strict:
                _check_specified_only(reader, fields, text.split("\n"))
            else:
                _check_unknown_keys(reader, fields)
        _check_size(reader, text, body)
        check_references(reader, body, text.count("\n") - body.count("\n"), strict=strict)
    found = (each for each in reader.problems if strict or each.code != "not-portable")
    return [replace(each, severity="error") if each.code == "frontmatter" else each for each in found]


def _limited_text(reader: Reader, fields: Fields, key: str) -> str:
    if key not in fields:
        reader.error(_TOP, "missing-key", f"the frontmatter needs `{key}`", f"add `{key}: ...`")
        return ""
    text = reader.words(fields[key], f"`{key}`").strip()
    if key == "name":
        text = unicodedata.normalize("NFKC", text)
    if len(text) > _MAX_CHARS[key]:
        message = f"`{key}` has {len(text)} characters, past the limit of {_MAX_CHARS[key]}"
        reader.error(fields[key], "too-long", message, "shorten it")
    return text


def _check_name(reader: Reader, fields: Fields, strict: bool) -> None:
    if not (name := _limited_text(reader, fields, "name")):
        return
    node = fields["name"]
    if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
        advice = "use lowercase letters and digits, with single hyphens between words"
        reader.error(node, "bad-name", f"{name!r} is not a valid skill name", advice)
        return
    if not name.isascii():
        reader.warn(node, "non-ascii-name", "skill-creator refuses a name that is not ASCII", "use a to z")
    if word := _RESERVED_WORDS.search(name):
        message = f"Anthropic reserves {word[0]!r}, and refuses an upload with it in the name"
        reader.warn(node, "reserved-name", message, "rename the skill")
    bundle = bundle_of(reader.path.parent)
    home = Path(os.path.abspath(bundle or reader.path.parent)).name
    # The name of a repository's top folder is only that of the clone.
    is_clone = os.path.exists(reader.path.parent / ".git")
    if (strict or not is_clone) and name != unicodedata.normalize("NFKC", home):
        message = f"the name {name!r} differs from that of its {'bundle' if bundle else 'folder'}, {home!r}"
        reader.error(node, "name-mismatch", message, "rename one")


def _check_description(reader: Reader, fields: Fields) -> None:
    if re.search("[<>]", _limited_text(reader, fields, "description")):
        message = "skill-creator refuses a description with `<` or `>`"
        reader.warn(fields["description"], "angle-brackets", message, "reword it")


def _check_other_keys(reader: Reader, fields: Fields) -> None:
    if "compatibility" in fields:
        _limited_text(reader, fields, "compatibility")
    for key in ("license", "version"):
        reader.text(fields.get(key), f"`{key}`")
    if (tools := fields.get("allowed-tools")) and isinstance(tools.value, dict):
        reader.error(tools, "wrong-type", "`allowed-tools` must be text", "put spaces between the tools")
    for key in _CLAUDE_CODE_FLAGS:
        if key in fields and Reader(reader.path, []).flag(fields[key], key) is None:
            reader.warn(fields[key], "wrong-type", f"`{key}` is neither true nor false", "write one of them")
    # A value that is not YAML has its message already.
    if (metadata := fields.get("metadata")) and metadata.line + 1 not in {
        each.location.line for each in reader.problems
    }:
        reader.mapping(metadata, "`metadata`")


def _check_unknown_keys(reader: Reader, fields: Fields) -> None:
    for key, node in fields.items():
        if key in _IDLE_KEYS:
            reader.warn(node, "unknown-key", f"no agent product is known to act on {key!r}", _IDLE_KEYS[key])
        elif key not in _KEYS and (meant := closest(key, _KEYS, 0.85)):
            reader.warn(node, "unknown-key", f"the key {key!r} is ignored", f"did you mean {meant!r}?")


def _check_specified_only(reader: Reader, fields: Fields, lines: list[str]) -> None:
    for key, node in fields.items():
        if key not in _SPECIFIED_KEYS:
            advice = "move it under `metadata`" if key in _KEYS else nearest(key, _SPECIFIED_KEYS)
            reader.error(node, "unknown-key", f"the specification has no key {key!r}", advice)
    if (tools := fields.get("allowed-tools")) and isinstance(tools.value, list):
        reader.error(tools, "wrong-type", "`allowed-tools` must be text", "put spaces between the tools")
    for key, node in Reader(reader.path, []).mapping(fields.get("metadata"), "`metadata`").items():
        if not isinstance(node.value, str):
            reader.text(node, f"`metadata.{key}`")
    metadata = fields.get("metadata")
    if metadata and isinstance(metadata.value, dict) and _in_braces(metadata, lines):
        message = f"{_VALIDATOR} refuses YAML in braces"
        reader.warn(metadata, "not-portable", message, "write one `key: value` on each line")


def _in_braces(node: Node, lines: list[str]) -> bool:
    # YAML knows more kinds of line break than `lines` does, so its line may lie past their end.
    return node.line < len(lines) and lines[node.line].startswith("{", node.column)


def byte_order_mark(path: Path) -> Diagnostic:
    """The warning for a `SKILL.md` that starts with one."""
    message = f"the file starts with a byte-order mark, behind which {_VALIDATOR} finds no frontmatter"
    return Diagnostic(Location(str(path)), "not-portable", message, "save it as UTF-8 without one", "warning")


def _check_size(reader: Reader, text: str, body: str) -> None:
    advice = "move detail into files that the skill links to"
    if (lines := text.removesuffix("\n").count("\n") + 1) >= _MAX_LINES:
        message = f"the file has {lines} lines, and under {_MAX_LINES} is advised"
        reader.warn(Node("", _MAX_LINES - 1, 0), "many-lines", message, advice)
    if (tokens := len(body) // _CHARS_PER_TOKEN) > _MAX_TOKENS:
        message = f"the body has about {tokens} tokens, and under {_MAX_TOKENS} is advised"
        reader.warn(_TOP, "many-tokens", message, advice)

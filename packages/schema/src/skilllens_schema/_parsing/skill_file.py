"""`SKILL.md`, as people save it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._diagnostics import Diagnostic, InvalidInput, Location, pasting_hint
from .._model.suite import Skill
from .reader import Fields, Reader
from .tree import Node, parse_yaml

_OPENING = re.compile(r"\s*?^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_ENTRY = re.compile(
    r"""^(?![ \t#]|- |$)(?:["']?([\w.-](?:[\w .-]*[\w.-])?)["']?[ \t]*:(?=\s|$))?""", re.MULTILINE
)
_BURIED = re.compile(r"\s*+[^\n]*+\n\s*+---[ \t]*\n(?:name|description):")
_IDENTITY = ("name", "description", "version")


def read_skill(text: str, path: Path, problems: list[Diagnostic]) -> Skill:
    """The skill in `text`. Without a `name` it is called after its folder."""
    reader = Reader(path, problems)
    fields, body = read_frontmatter(text, reader)
    if not text.strip():
        reader.warn(Node("", 0, 0), "frontmatter", "the file is empty, so the skill has no instructions")
    name, description, version = (reader.text(fields.get(key), f"`{key}`").strip() for key in _IDENTITY)
    return Skill(
        name=name or os.fsencode(Path(os.path.abspath(path)).parent.name).decode(errors="replace"),
        description=description,
        body=body.strip(),
        version=version or _metadata_version(fields) or None,
        folder=path.parent,
        when_to_use=_text(fields.get("when_to_use")),
        model_invocable=_flag(fields.get("disable-model-invocation"), path) is not True,
        user_invocable=_flag(fields.get("user-invocable"), path) is not False,
        paths=_paths(fields.get("paths")),
        arguments=_argument_names(fields),
        context=_text(fields.get("context")),
    )


def _metadata_version(fields: Fields) -> str:
    """The version, where the Agent Skills specification puts it."""
    metadata = fields.get("metadata")
    return _text(metadata.value.get("version")) if metadata and isinstance(metadata.value, dict) else ""


def _text(node: Node | None) -> str:
    """An optional key of the wrong type stops no agent, so here it counts as absent."""
    return node.value.strip() if node and isinstance(node.value, str) and not node.is_null else ""


def _flag(node: Node | None, path: Path) -> bool | None:
    """`None` for what is neither true nor false."""
    return Reader(path, problems=[]).flag(node, "")


def _argument_names(fields: Fields) -> tuple[str, ...] | None:
    if not (names := fields.get("arguments")):
        return () if "argument-hint" in fields else None
    return tuple(map(_text, names.value) if isinstance(names.value, list) else _text(names).split())


def _paths(node: Node | None) -> tuple[str, ...]:
    """A list, or one text with commas between the globs. A comma in braces belongs to its glob."""
    if node and isinstance(node.value, list):
        globs = [_text(item) for item in node.value]
    else:
        globs = [glob.strip() for glob in re.findall(r"(?:\{[^{}]*\}|[^,])+", _text(node))]
    return tuple(filter(None, globs))


def read_frontmatter(text: str, reader: Reader) -> tuple[Fields, str]:
    """The keys of a Markdown file's frontmatter that have a value, and the text below it."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        if opening:
            message = "the frontmatter is never closed, so the whole file is read as the body"
            reader.warn(Node("", 0, 0), "frontmatter", message, "end it with a `---` line")
        elif _BURIED.match(text):
            message = "a line stands above the frontmatter, so the whole file is read as the body"
            reader.warn(Node("", 0, 0), "frontmatter", message, "start the file with its `---` line")
        return {}, text
    # Blank lines stand in for the opening, so that places are those of the file.
    source = "\n" * text.count("\n", 0, opening.end()) + text[opening.end() : closing.start()]
    fields = _as_yaml(source, reader)
    if fields is None:
        fields = _entry_by_entry(source, reader)
    return {key: node for key, node in fields.items() if not node.is_null}, text[closing.end() :]


def _as_yaml(source: str, reader: Reader, first_line: int = 0) -> Fields | None:
    found: list[Diagnostic] = []
    try:
        root = parse_yaml(source, str(reader.path), found)
    except InvalidInput as refusal:
        if refusal.diagnostics[0].code == "limit":
            raise
        return None
    if root.is_null:
        return {}
    if any(each.severity == "error" for each in found) or not isinstance(root.value, dict):
        return None
    description = root.value.get("description")
    if description and not isinstance(description.value, str):
        return None
    for each in found:
        place = Node("", first_line + each.location.line - 1, each.location.column - 1)
        reader.warn(place, each.code, each.message, each.suggestion)
    return root.value


def _entry_by_entry(source: str, reader: Reader) -> Fields:
    """Agents are lenient with frontmatter, so a skill that works there must load here."""
    fields: Fields = {}
    for line, key, entry in _entries(source, reader):
        place = Node("", line, 0)
        if key in fields:
            note = reader.error if key in _IDENTITY else reader.warn
            note(
                place,
                "duplicate-key",
                f"the key {key!r} is already on line {fields[key].line + 1}",
                "keep one",
            )
        if parsed := _as_yaml(entry, reader, line):
            fields[key] = next(iter(parsed.values()))
            fields[key].line += line
            continue
        value = " ".join(entry.partition(":")[2].split())
        unclosed = value[:1] in ("'", '"') and value.count(value[0]) == 1
        if key in _IDENTITY and (unclosed or (key != "description" and not value[:1].isalnum())):
            reader.error(place, "frontmatter", f"`{key}` is not valid YAML", "put the whole value in quotes")
        else:
            advice = pasting_hint(entry[: len(key) + 2]) or "put it in quotes"
            # Claude Code's own pages write `argument-hint: [a] [b]`.
            code = "not-portable" if key == "argument-hint" else "frontmatter"
            reader.warn(place, code, f"`{key}` is not YAML text, and is read as typed", advice)
        fields[key] = Node(value, line, len(key) + 2)
    return fields


def _entries(source: str, reader: Reader) -> Iterator[tuple[int, str, str]]:
    starts = list(_ENTRY.finditer(source))
    line = position = 0
    if not starts or re.sub(r"(?m)^[^\S\n]*#.*", "", source[: starts[0].start()]).strip():
        raise _not_a_key(reader, source, len(source) - len(source.lstrip("\n")))
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(source)], strict=True):
        line += source.count("\n", position, start.start())
        position = start.start()
        if start[1] is None:
            raise _not_a_key(reader, source, line)
        yield line, start[1], source[position:end]


def _not_a_key(reader: Reader, source: str, line: int) -> InvalidInput:
    where, message = Location(str(reader.path), line + 1), "this line of the frontmatter is not `key: value`"
    advice = pasting_hint(source.split("\n")[line]) or "indent it if it continues the line above"
    return InvalidInput([Diagnostic(where, "frontmatter", message, advice)])

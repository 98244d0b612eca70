"""Claims about the reply or a file."""

from typing import get_args

from ..._case import Assertion, FileTarget, NativeKind
from ..._reader import Fields, Reader
from ..._tree import Node
from ..._validity import check_pattern, check_phrase, check_references, check_schema_patterns, read_schema
from .files import Targets

_KINDS: tuple[NativeKind, ...] = get_args(NativeKind)
_KEYS = ("kind", "value", "json_schema", "file", "file_glob", "exact")
_OPERAND = {"json-schema": "json_schema", "file-produced": None}


def read_assertion(reader: Reader, node: Node, targets: Targets) -> Assertion | None:
    before = len(reader.problems)
    fields = reader.fields(node, "an assertion", _KEYS, ("kind",))
    kind = reader.choice(fields.get("kind"), "`kind`", _KINDS)
    if kind is None or len(reader.problems) > before:
        return None
    operand = _OPERAND.get(kind, "value")
    for key in ("value", "json_schema"):
        if key in fields and key != operand:
            reader.error(node.key(key), "conflict", f"a {kind} assertion takes no `{key}`", "remove it")
    target = _read_target(reader, node, fields, targets)
    if operand is None:
        _check_produced(reader, node, target, targets)
        return Assertion(kind, file=target)
    if operand not in fields:
        reader.error(node, "missing-key", f"a {kind} assertion needs `{operand}`", f"add `{operand}: ...`")
        return None
    if operand == "json_schema":
        check_schema_patterns(reader, fields[operand])
        check_references(reader, fields[operand], fields[operand])
        return Assertion(kind, json_schema=read_schema(reader, fields[operand], "`json_schema`"), file=target)
    value = reader.sought(fields["value"], "`value`")
    if kind == "regex":
        check_pattern(reader, fields["value"], value)
    else:
        check_phrase(reader, fields["value"], value)
    if fields["value"].value == "" and kind != "equals":
        message = f"{kind} with an empty value gives the same result for any text"
        reader.warn(fields["value"], "empty-check", message, "give the text to look for")
    return Assertion(kind, value, file=target, exact=bool(reader.flag(fields.get("exact"), "`exact`")))


def _read_target(reader: Reader, node: Node, fields: Fields, targets: Targets) -> FileTarget | None:
    if "file" in fields:
        if "file_glob" in fields:
            reader.error(node, "conflict", "an assertion has both `file` and `file_glob`", "keep one")
        return targets.path(fields["file"])
    return targets.glob(fields["file_glob"]) if "file_glob" in fields else None


def _check_produced(reader: Reader, node: Node, target: FileTarget | None, targets: Targets) -> None:
    if target is None:
        reader.error(
            node, "missing-key", "a file-produced assertion names no file", "add `file` or `file_glob`"
        )
    elif seeded := targets.seeded(target):
        message = f"{seeded!r} is there from the start, so file-produced can never fail"
        reader.error(node, "empty-check", message, "check its content instead")

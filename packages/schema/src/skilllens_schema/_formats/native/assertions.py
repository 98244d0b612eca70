"""Claims about the reply, a file or the calls. What is particular to each kind is in `_checks`."""

from functools import cache
from typing import get_args

from msgspec.structs import replace

from ..._checks.kind import CheckKind
from ..._checks.options import options_of, read_options
from ..._checks.registry import ASSERTION_KEYS, BUILT_IN, find_kind, kind_names
from ..._diagnostics import UserError
from ..._model.case import Assertion, FileTarget, Source
from ..._parsing.reader import Fields, Reader
from ..._parsing.tree import Node
from ..weights import read_weight
from .files import Targets

_SOURCES = get_args(Source)
_FURTHER_KEYS = frozenset(ASSERTION_KEYS) - {"kind"}
_BUILT_IN_OPTIONS = frozenset(option for kind in BUILT_IN.values() for option in options_of(kind))


def read_assertions(reader: Reader, node: Node | None, targets: Targets) -> tuple[Assertion, ...]:
    found = [read_assertion(reader, item, targets) for item in reader.items(node, "`assertions`")]
    return tuple(filter(None, found))


def read_assertion(reader: Reader, node: Node, targets: Targets) -> Assertion | None:
    before = len(reader.problems)
    if not (found := _read_kind(reader, node)):
        return None
    name, kind = found
    known, required = _keys_of(kind)
    if not known.keys() >= (given := reader.mapping(node, "an assertion")).keys():
        # A program that writes eval files may give every assertion the same keys, with null for the unused ones.
        known = known | {key: None for key in _BUILT_IN_OPTIONS.intersection(given) if given[key].is_null}
    fields = reader.fields(node, f"a {name} assertion", known, required)
    if len(reader.problems) > before:
        return None
    options = read_options(reader, kind, fields, lambda part: read_assertion(reader, part, targets))
    is_plain = fields.keys().isdisjoint(_FURTHER_KEYS)
    target = None if is_plain else _read_target(reader, node, fields, targets)
    _check_target(reader, node, name, kind, target, targets)
    if len(reader.problems) > before and any(each.severity == "error" for each in reader.problems[before:]):
        return None
    try:
        for doubt in kind(**options).doubts():
            reader.warn(
                fields.get(doubt.option, node), doubt.code, f"{name}: {doubt.message}", doubt.suggestion
            )
    except Exception as error:
        reader.error(node, "bad-value", f"this {name} assertion is not valid: {error}")
    value = options.pop("value") if isinstance(options.get("value"), str) else ""
    # Large suites are mostly of these, and reading absent keys is much of the time that they take.
    if is_plain:
        return Assertion(name, value, options)
    return Assertion(
        name,
        value,
        options,
        file=target,
        source=reader.choice(fields.get("source"), "`source`", _SOURCES) or "reply",
        text=reader.text(fields.get("description"), "`description`"),
        negated=bool(reader.flag(fields.get("negate"), "`negate`")),
        **read_weight(reader, fields.get("weight")),
    )


@cache
def _keys_of(kind: type[CheckKind]) -> tuple[dict[str, None], list[str]]:
    """All that it takes, and those that it needs."""
    declared = options_of(kind)
    required = [key for key, option in declared.items() if option.required]
    return dict.fromkeys((*ASSERTION_KEYS, *declared)), required


def _read_kind(reader: Reader, node: Node) -> tuple[str, type[CheckKind]] | None:
    written = reader.mapping(node, "an assertion").get("kind")
    # Installed kinds are looked for only when they are needed.
    if written and isinstance(written.value, str) and written.value in BUILT_IN:
        return written.value, BUILT_IN[written.value]
    if written is None or written.is_null:
        if isinstance(node.value, dict):
            reader.fields(node, "an assertion", (*ASSERTION_KEYS, *sorted(_BUILT_IN_OPTIONS)), ("kind",))
        return None
    name = reader.choice(written, "`kind`", kind_names())
    try:
        return (name, find_kind(name)) if name else None
    except UserError as error:
        reader.error(written, "bad-plugin", str(error))
        return None


def _read_target(reader: Reader, node: Node, fields: Fields, targets: Targets) -> FileTarget | None:
    if len(given := [key for key in ("file", "file_glob", "any_file", "source") if key in fields]) > 1:
        reader.error(node, "conflict", f"an assertion has both `{given[0]}` and `{given[1]}`", "keep one")
    if "file" in fields:
        return targets.path(fields["file"])
    if "any_file" in fields:
        return replace(targets.path(fields["any_file"]), glob=True, any=True)
    return targets.glob(fields["file_glob"]) if "file_glob" in fields else None


def _check_target(
    reader: Reader, node: Node, name: str, kind: type[CheckKind], target: FileTarget | None, targets: Targets
) -> None:
    if target is None:
        if kind.takes_file == "must":
            reader.error(
                node, "missing-key", f"a {name} assertion names no file", "add `file` or `file_glob`"
            )
    elif kind.takes_file == "never":
        reader.error(node, "conflict", f"a {name} assertion takes no file", "remove it")
    elif kind.file_must_be == "new" and (seeded := targets.seeded(target)):
        message = f"{seeded!r} is there from the start, so {name} can never fail"
        reader.error(node, "empty-check", message, "check its content instead")
    elif kind.file_must_be == "seeded" and not (targets.is_prepared or targets.seeded(target)):
        message = f"the workspace does not start with such a file, so {name} has nothing to check"
        reader.error(node, "empty-check", message, "name one of its files")

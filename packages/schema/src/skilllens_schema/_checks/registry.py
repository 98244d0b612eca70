"""Kinds of assertion by name."""

from functools import cache
from pkgutil import resolve_name

from .._diagnostics import UserError
from . import actions, calls, files, groups, text
from .kind import CheckKind

ENTRY_POINT_GROUP = "skilllens.checks"

# A table, not entry points: reading every installed package's metadata would slow each start.
BUILT_IN: dict[str, type[CheckKind]] = {
    "contains": text.Contains,
    "not_contains": text.NotContains,
    "regex": text.Regex,
    "not_regex": text.NotRegex,
    "equals": text.Equals,
    "length": text.Length,
    "json-schema": text.MeetsSchema,
    "json-path": text.JsonPath,
    "file-produced": files.FileProduced,
    "file-absent": files.FileAbsent,
    "file-unchanged": files.FileUnchanged,
    "file-exists": files.FileExists,
    "tool-used": calls.ToolUsed,
    "tool-order": calls.ToolOrder,
    "did": actions.Did,
    "in-order": actions.InOrder,
    "skill-used": actions.SkillUsed,
    "all-of": groups.AllOf,
    "any-of": groups.AnyOf,
}
ASSERTION_KEYS = ("kind", "file", "file_glob", "any_file", "source", "negate", "weight", "description")
"""What any assertion may say, and so no kind can have as an option."""


def kind_names() -> list[str]:
    """The built-in kinds, and then the installed ones."""
    return list(BUILT_IN | _installed())


@cache
def find_kind(name: str) -> type[CheckKind]:
    """Raises `UserError` if there is none of that name, or its plug-in is broken."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if not (source := _installed().get(name)):
        raise UserError(f"there is no kind of assertion {name!r}")
    try:
        kind = resolve_name(source)
    except Exception as error:
        raise UserError(f"the check {name!r} cannot be loaded from {source}: {error}") from error
    if not (isinstance(kind, type) and issubclass(kind, CheckKind)):
        raise UserError(f"the check {name!r} cannot be used: {source} is no subclass of CheckKind")
    if taken := [option for option in kind.__struct_fields__ if option in ASSERTION_KEYS]:
        raise UserError(f"the check {name!r} cannot be used: `{taken[0]}` is a key of every assertion")
    return kind


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}

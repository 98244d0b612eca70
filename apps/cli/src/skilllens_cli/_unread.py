"""Refusing a flag that nothing would read: the user would believe that it had its effect."""

from dataclasses import asdict
from typing import Any

from skilllens_schema import Config, UserError
from skilllens_schema._internal import keys_of


def _flag_name(field: str) -> str:
    key = keys_of(Config).get(field)
    return key.flag_name if key else f"--{field.replace('_', '-')}"


def refuse_unread(when: str, /, *groups: Any, **flags: object) -> None:
    """Raise if any of `flags`, or of the dataclasses in `groups`, was given. Each is named after its flag."""
    for group in filter(None, groups):
        flags |= asdict(group)
    # Compared by identity, since 0 is a value that someone gave.
    given = [
        name for name, value in flags.items() if value is not None and value is not False and value != []
    ]
    if given:
        names = ", ".join(map(_flag_name, given))
        raise UserError(f"{names} would have no effect {when}")

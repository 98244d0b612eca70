"""All that is known of one setting, beside its type and default."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

import msgspec

FlagGroup = Literal[
    "Cases", "Agent and judge", "Passing and failing", "Comparison", "Limits", "Sandbox", "Reports"
]


@dataclass(frozen=True)
class Flag:
    """How a setting is given on a command line."""

    group: FlagGroup
    metavar: str = ""
    """What the help calls its value. A switch has none."""
    name: str = ""
    """Without its dashes. By default the key."""
    short: str = ""
    """Another name, with its dash."""


@dataclass(frozen=True)
class Setting:
    """Annotates a field of `Config`, or of a table in it. The flag, the JSON Schema and the manual come from here."""

    help: str
    flag: Flag | None = None
    _: KW_ONLY
    default: str = ""
    """The default in words, where its value does not say it."""
    rule: Callable[[Any], str | None] | None = None
    needs_trust: Callable[[Any, str], bool] | None = None
    """Whether a value of a file's could take a key, run a command or open the sandbox."""
    shapes_results: bool = True
    """False if it changes neither a trial nor how that is judged."""
    flag_adds: bool = False
    """The flag's values join the file's, where other flags replace them."""
    page: str = ""
    """Where the manual says more."""


class Key(NamedTuple):
    """A setting with its field."""

    name: str
    type: Any
    default: Any
    setting: Setting

    @property
    def flag_name(self) -> str:
        return f"--{(self.setting.flag and self.setting.flag.name) or self.name.replace('_', '-')}"

    @property
    def default_text(self) -> str:
        """Empty for one that is off, or holds nothing."""
        is_plain = self.default and isinstance(self.default, bool | int | float | str)
        return self.setting.default or (
            msgspec.json.encode(self.default).decode().strip('"') if is_plain else ""
        )


@cache
def keys_of(table: type[msgspec.Struct]) -> dict[str, Key]:
    """The keys that a file may give in a table. A field without a `Setting` is none."""
    keys = {}
    for field in msgspec.structs.fields(table):
        default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        for setting in (each for each in get_args(field.type) if isinstance(each, Setting)):
            keys[field.name] = Key(field.name, field.type, default, setting)
    return keys

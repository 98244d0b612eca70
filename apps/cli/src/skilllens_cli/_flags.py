"""Flags that several commands share. Those that override the config file come from its table of settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

import msgspec.inspect
from cyclopts import Group, Parameter

from skilllens_schema import Config, load_config
from skilllens_schema._internal import FlagGroup, Key, keys_of

from ._unread import refuse_unread

Flags = TypeVar("Flags", bound="type[SettingFlags]")

GROUPS = {title: Group(title, sort_key=rank) for rank, title in enumerate(get_args(FlagGroup))}
CASES, AGENT, SANDBOX, REPORTS = (
    GROUPS[title] for title in ("Cases", "Agent and judge", "Sandbox", "Reports")
)

ALIASES = {"claude": "claude-code"}
EVERY_SETTING = tuple(key.name for key in keys_of(Config).values() if key.setting.flag)
FOR_ANY_AGENT = (
    "profile",
    "base_url",
    "timeout_seconds",
    "max_spend_usd",
    "product_sandbox",
    "allow_hosts",
    "expose_logins",
)
FOR_CASES = ("allow_scripts", "script_sandbox", "image", "pass_env", "user_model")

# It arrives as typed, in a str. Path is what makes shells complete file names.
PathOrName = str | Path
Paths = Annotated[
    PathOrName,
    Parameter(
        name="PATH",
        help="A skill's folder, SKILL.md or name, or a folder to search. Default: `paths`, or the current folder.",
    ),
]
Evals = Annotated[
    Path | None, Parameter(group=CASES, help="Take the cases from this file or folder, not the skill's own.")
]
Switch = Annotated[bool, Parameter(negative=())]
FullOutput = Annotated[Switch, Parameter(group=REPORTS, help="Show failing output and tool calls uncut.")]
Tag = Annotated[
    list[str] | None,
    Parameter(group=CASES, metavar="TAG", help="Only cases with this tag. Repeat it for several."),
]
CaseName = Annotated[
    list[str] | None,
    Parameter(
        group=CASES,
        metavar="TEXT",
        help="Only cases whose name or label contains this, with =NAME the case of exactly that name, "
        "or with 'SKILL :: NAME' that skill's. "
        "Repeat it for several.",
    ),
]
SkillName = Annotated[
    list[str] | None,
    Parameter(group=CASES, metavar="NAME", help="Only this skill's cases. The others stay as its rivals."),
]
ConfigFile = Annotated[Path | None, Parameter(help="The config file. Default: the nearest skill-lens.toml.")]
Runner = Annotated[str | None, Parameter(group=AGENT, metavar="NAME")]
Model = Annotated[str | None, Parameter(group=AGENT, metavar="MODEL")]


@dataclass(kw_only=True)
class SettingFlags:
    """`with_settings` gives a subclass a field for each setting that it names."""

    config: ConfigFile = None
    trust: Annotated[
        bool | None,
        Parameter(
            group=SANDBOX, help="Trust the servers, commands and permissions in the config file, this once."
        ),
    ] = None

    def given(self) -> dict[str, Any]:
        """The config keys that were set on the command line."""
        keys = (field.name for field in fields(self) if field.name in EVERY_SETTING)
        given = {key: value for key in keys if (value := getattr(self, key)) is not None}
        match given.get("model"):
            case [only]:
                given["model"] = only
        return given


def with_settings(
    *names: str, defaults: Mapping[str, str] | None = None, hidden: tuple[str, ...] = ()
) -> Callable[[Flags], Flags]:
    """Make a class a group of flags. `defaults` are those that its command has of its own, in words."""

    def decorate(flags: Flags) -> Flags:
        for key in map(keys_of(Config).__getitem__, names):
            flags.__annotations__[key.name] = _flag(
                key, (defaults or {}).get(key.name), key.name not in hidden
            )
            setattr(flags, key.name, None)
        return cast(Flags, Parameter(name="*")(dataclass(kw_only=True)(flags)))

    return decorate


def _flag(key: Key, default: str | None, is_shown: bool) -> Any:
    flag, kind, default = key.setting.flag, _kind_of(key), default or key.default_text
    assert flag
    sentences = [key.setting.help]
    if kind == list[str]:
        sentences.append("The flag can be repeated.")
    if default:
        sentences.append(f"Default: {default}.")
    options: dict[str, Any] = {"metavar": flag.metavar} if flag.metavar else {}
    options |= {"alias": flag.short} if flag.short else {}
    parameter = Parameter(
        key.flag_name, group=GROUPS[flag.group], help=" ".join(sentences), show=is_shown, **options
    )
    return Annotated[kind | None, parameter]


def _kind_of(key: Key) -> Any:
    """What the parser makes of the flag. The setting's own rules come afterwards."""
    info = msgspec.inspect.type_info(key.type)
    parts = {type(each) for each in getattr(info, "types", [info])} - {msgspec.inspect.NoneType}
    if msgspec.inspect.VarTupleType in parts:
        return list[str]
    plain: dict[Any, type] = {
        msgspec.inspect.BoolType: bool,
        msgspec.inspect.IntType: int,
        msgspec.inspect.FloatType: float,
    }
    if len(parts) == 1 and (kind := plain.get(parts.pop())):
        return kind
    return PathOrName if key.setting.flag and key.setting.flag.metavar == "PATH" else str


@with_settings(*EVERY_SETTING)
class ConfigFlags(SettingFlags):
    def load(self) -> Config:
        """Flag beats file beats default."""
        config = load_config(self.config, self.given())
        if config.repeat != "auto":
            refuse_unread("without --repeat auto", max_repeat=self.given().get("max_repeat"))
        return config

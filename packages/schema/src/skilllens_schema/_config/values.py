"""Checking a setting's value, whether it comes from a file, a flag or code."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, get_args, get_origin

import msgspec
from msgspec.structs import asdict, replace

from .._diagnostics import UserError, nearest
from .runner_table import runner_problems
from .setting import Key, keys_of
from .table import Config, Format

_TYPE_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def converted(values: Mapping[str, Any], *, as_flags: bool = True) -> dict[str, Any]:
    """`values` with the types of their settings. Raises `UserError`, which names a flag or else a key."""
    keys, found = keys_of(Config), {}
    for name, given in values.items():
        if name not in keys:
            raise UserError(f"`{name}` is not a setting; {nearest(name, keys)}")
        found[name], problem = convert(
            keys[name], os.fspath(given) if isinstance(given, os.PathLike) else given
        )
        # An empty `baseline` is one of its choices: it turns the config file's baseline off.
        if as_flags and name != "baseline" and isinstance(given, str) and not given.strip():
            problem = problem or "must not be blank"
        if problem:
            raise UserError(f"{keys[name].flag_name if as_flags else f'`{name}`'} {problem}")
    return found


def checked(config: Config) -> Config:
    """A config that code has built, held to the rules of a file. Raises `UserError`."""
    keys = keys_of(Config)
    given = {
        name: value for name, value in asdict(config).items() if name in keys and value != keys[name].default
    }
    config = replace(config, **converted(msgspec.to_builtins(given, enc_hook=os.fspath), as_flags=False))
    for name, table in config.runners.items():
        for key, problem in runner_problems(name, table):
            raise UserError(f"`runners.{name}.{key}` {problem}")
    return config


def convert(key: Key, given: Any) -> tuple[Any, str | None]:
    """The value, or else what is wrong with it."""
    if key.name == "repeat" and isinstance(given, str) and given != "auto":
        if not re.fullmatch(r"-?\d{1,18}", given.strip(), re.ASCII):
            return None, f"must be a whole number or auto, not {given!r}"
        given = int(given)
    try:
        value = msgspec.convert(given, key.type, strict=False)
    except msgspec.ValidationError as error:
        if key.name == "formats":
            return None, f"must list some of: {', '.join(get_args(Format))}"
        if str(error).startswith("Invalid enum") and (choices := list(_choices(key.type))):
            return None, f"cannot be {given!r}; {nearest(str(given), choices)}"
        return None, _in_plain_words(str(error))
    except UnicodeError:
        return None, "is not valid Unicode"
    return value, _problem(key, value)


def _problem(key: Key, value: Any) -> str | None:
    if isinstance(value, float) and not math.isfinite(value):
        return "must be finite"
    if _holds_nul(value):
        return "must not hold a NUL character"
    return key.setting.rule(value) if key.setting.rule and value is not None else None


def _holds_nul(value: Any) -> bool:
    if isinstance(value, dict | tuple):
        return any(map(_holds_nul, value.items() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\0" in value


def _choices(kind: Any) -> Iterator[str]:
    for part in get_args(kind):
        yield from filter(None, [part]) if get_origin(kind) is Literal else _choices(part)


def _in_plain_words(message: str) -> str:
    def words(types: re.Match[str]) -> str:
        return " or ".join(_TYPE_WORDS.get(name, name) for name in types[1].split(" | ") if name != "null")

    message = re.sub(r"`([a-z |]+)`", words, message.partition(" - at ")[0])
    return message.replace("Expected", "must be").replace(", got", ", not")

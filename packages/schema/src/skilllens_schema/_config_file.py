"""Reading `skill-lens.toml`, and laying flags over it."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import asdict, fields, replace

from ._config import BASELINE_KEYS, Config, Format, ModelSettings, Price, RunnerConfig, SensitiveSetting
from ._config_rules import runner_problems, value_problem
from ._diagnostics import Diagnostic, InvalidInput, Location, Parsed, UserError, nearest, parsed, pasting_hint
from ._reader import collecting
from ._sensitive import sensitive_settings
from ._skillmaker_project import with_providers
from ._text import as_saved, read_text
from ._tree import MAX_DEPTH, TOO_DEEP

CONFIG_FILE = "skill-lens.toml"
MAX_PROBLEMS = 100
# tomllib's memory grows with the square of a key's parts.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")
_FLAGS = {
    "default_runner": "runner",
    "max_spend_usd": "max-spend",
    "timeout_seconds": "timeout",
    "allow_hosts": "allow-host",
    "expose_logins": "expose-login",
}
# A report names the flag for one more of these, which must not drop those of the file.
_ADDED_TO = ("allow_hosts", "expose_logins")
_TYPE_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def find_config(start: Path | None = None) -> Path | None:
    """The nearest `skill-lens.toml` at or above `start`, by default the current folder."""
    here = (start or Path()).absolute()
    return next(
        (each / CONFIG_FILE for each in (here, *here.parents) if os.path.isfile(each / CONFIG_FILE)), None
    )


def load_config(
    path: Path | None = None, flags: Mapping[str, Any] | None = None, *, defaults: Config | None = None
) -> Config:
    """The settings in `path`, by default the nearest file, under `flags`, which are keyed like the file.

    Raises `UserError`.
    """
    path = path or find_config()
    result = _parse(read_text(path), path, defaults or Config()) if path else Parsed(defaults or Config())
    if result.value is None:
        raise InvalidInput(result.diagnostics)
    values = _flag_values(flags or {})
    if values.keys() & BASELINE_KEYS:
        values = dict.fromkeys(BASELINE_KEYS, "") | values
    # A price matters to the user's safety only beside a ceiling of their own.
    settled = {*values, *(() if "max_spend_usd" in values else ("prices",))} - set(_ADDED_TO)
    needs_trust = tuple(each for each in result.value.needs_trust if each.key not in settled)
    values |= {key: (*getattr(result.value, key), *values[key]) for key in _ADDED_TO if key in values}
    config = replace(result.value, **values, needs_trust=needs_trust)
    if "timeout_seconds" in values:
        tables = {name: replace(table, timeout_seconds=None) for name, table in config.runners.items()}
        config = replace(config, runners=tables)
    return with_providers(config, Path())


def sensitive_flags(flags: Mapping[str, Any], source: str) -> tuple[SensitiveSetting, ...]:
    """Those of `flags` that need trust, for when they come from `source` and not from the user."""
    return sensitive_settings(_flag_values(flags), source)


def _flag_values(flags: Mapping[str, Any]) -> dict[str, Any]:
    types, values = _types_of(Config), {}
    for key, given in flags.items():
        values[key], problem = (
            _convert(key, given, types[key]) if key in types else (None, "is not a setting")
        )
        if problem or (isinstance(given, str) and not given.strip()):
            raise UserError(f"--{_FLAGS.get(key, key.replace('_', '-'))} {problem or 'must not be blank'}")
    return values


def _types_of(model: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.name: field.type for field in fields(model) if field.name != "needs_trust"}


def parse_config(text: str, path: str | os.PathLike[str] = CONFIG_FILE) -> Parsed[Config]:
    """The settings in the text of a `skill-lens.toml`."""
    return _parse(text, path, Config())


def _parse(text: str, path: str | os.PathLike[str], defaults: Config) -> Parsed[Config]:
    problems: list[Diagnostic] = []
    with collecting(problems):
        return parsed(_ConfigReader(as_saved(text, Path(path)), str(path), problems).read(defaults), problems)
    return parsed(None, problems)


class _ConfigReader:
    def __init__(self, text: str, path: str, problems: list[Diagnostic]) -> None:
        self._text, self._path, self._problems = text, path, problems

    def read(self, defaults: Config) -> Config:
        table = self._toml()
        runners = table.pop("runners") if isinstance(table.get("runners"), dict) else {}
        model_tables = self._take_model_tables(table)
        config = replace(defaults, **self._values(table, Config, ()), **model_tables)
        interpreters = {
            key.lstrip(".").lower(): command for key, command in config.script_interpreters.items()
        }
        tables = {name: self._runner(name, keys) for name, keys in runners.items()}
        readable = tuple(map(self._absolute, config.sandbox_readable))
        config = replace(config, runners=tables, script_interpreters=interpreters, sandbox_readable=readable)
        own = {key: value for key, value in asdict(config).items() if value != getattr(defaults, key)}
        return replace(config, needs_trust=sensitive_settings(own, os.path.abspath(self._path)))

    def _absolute(self, path: str) -> str:
        """A path in the file is relative to the file, and may start with `~`."""
        return str(Path(self._path).parent.absolute() / os.path.expanduser(path))  # noqa: PTH111

    def _toml(self) -> dict[str, Any]:
        if long := _LONG_KEY.search(self._text):
            where = Location(self._path, self._text.count("\n", 0, long.start()) + 1)
            raise InvalidInput([Diagnostic(where, *TOO_DEEP)])
        try:
            return tomllib.loads(self._text)
        except RecursionError as error:
            raise InvalidInput([Diagnostic(Location(self._path), *TOO_DEEP)]) from error
        except ValueError as error:
            reason, _, place = str(error).partition(" (at ")
            where = Location(
                self._path, *map(int, re.findall(r"\d+", place) or [str(self._text.count("\n") + 1)])
            )
            line = "".join(self._text.split("\n")[where.line - 1 : where.line])
            advice = pasting_hint(line) or 'write `key = value`, with text in straight "quotes"'
            raise InvalidInput(
                [Diagnostic(where, "invalid-toml", f"not valid TOML: {reason}", advice)]
            ) from error

    def _take_model_tables(self, table: dict[str, Any]) -> dict[str, Any]:
        """Read apart from the rest, so that a mistake is shown at its own key."""
        values: dict[str, Any] = {}
        for key in ("model_settings", "judge_model_settings"):
            if isinstance(table.get(key), dict):
                values[key] = ModelSettings(**self._values(table.pop(key), ModelSettings, (key,)))
        if isinstance(table.get("prices"), dict):
            values["prices"] = {
                model: self._price(model, keys) for model, keys in table.pop("prices").items()
            }
        return values

    def _price(self, model: str, keys: Any) -> Price:
        trail, free = ("prices", model), Price(input=0, output=0)
        if not isinstance(keys, dict) or not {"input", "output"} <= keys.keys():
            advice = 'write [prices."provider:name"], with its quotes, and US dollars a million tokens'
            self._note(trail, "bad-value", "must be a table with `input` and `output`", advice)
            return free
        return replace(free, **self._values(keys, Price, trail))

    def _runner(self, name: str, keys: Any) -> RunnerConfig:
        trail = ("runners", name)
        if not isinstance(keys, dict):
            self._note(trail, "bad-value", "must be a table", f"write [runners.{name}]")
            return RunnerConfig()
        table = RunnerConfig(**self._values(keys, RunnerConfig, trail))
        for key, problem in runner_problems(name, table):
            self._note((*trail, key), "bad-value", problem)
        files = {name: self._absolute(source) for name, source in table.home_files.items()}
        return replace(table, home_files=files)

    def _values(
        self, table: dict[str, Any], model: type[msgspec.Struct], trail: tuple[str, ...]
    ) -> dict[str, Any]:
        types, values = _types_of(model), {}
        for key, given in table.items():
            if key not in types:
                self._note((*trail, key), "unknown-key", "is not a setting", _advice(key, types, bool(trail)))
                continue
            value, problem = _convert(key, given, types[key])
            if problem:
                self._note((*trail, key), "bad-value", problem)
            else:
                values[key] = value
        return values

    def _note(self, trail: tuple[str, ...], code: str, problem: str, suggestion: str = "") -> None:
        if len(self._problems) == MAX_PROBLEMS:
            message = f"past the limit of {MAX_PROBLEMS} mistakes, so the rest are not listed"
            raise InvalidInput([Diagnostic(Location(self._path), "limit", message)])
        # tomllib keeps no places, so each part of the key is looked for after the one before it.
        position = 0
        for key in trail:
            written = re.compile(rf"""^[^#\n]*?(?<![\w-])({re.escape(key)})["']?\s*[=.\]]""", re.MULTILINE)
            if found := written.search(self._text, self._text.rfind("\n", 0, position) + 1):
                position = found.start(1)
        where = Location(
            self._path,
            self._text.count("\n", 0, position) + 1,
            position - self._text.rfind("\n", 0, position),
        )
        self._problems.append(Diagnostic(where, code, f"`{'.'.join(trail)}` {problem}", suggestion))


def _advice(key: str, known: Mapping[str, Any], in_table: bool) -> str:
    if re.search(r"api_?key|secret|password|^token$", key, re.IGNORECASE):
        return "keep credentials in environment variables"
    if key == "max_tokens" and "max_output_tokens" in known:
        return "did you mean `max_output_tokens`?"
    if in_table and key in Config.__struct_fields__:
        return "move it above the first [table]"
    return nearest(key, known)


def _convert(key: str, given: Any, kind: Any) -> tuple[Any, str | None]:
    if key == "repeat" and isinstance(given, str) and given != "auto":
        if not re.fullmatch(r"-?\d{1,18}", given.strip(), re.ASCII):
            return None, f"must be a whole number or auto, not {given!r}"
        given = int(given)
    try:
        value = msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        choices = [
            each
            for part in (kind, *getattr(kind, "__args__", ()))
            for each in getattr(part, "__args__", ())
            if isinstance(each, str)
        ]
        if key == "formats":
            return None, f"must list some of: {', '.join(get_args(Format))}"
        if str(error).startswith("Invalid enum"):
            return None, f"cannot be {given!r}; {nearest(str(given), filter(None, choices))}"
        return None, _in_plain_words(str(error))
    except UnicodeError:
        return None, "is not valid Unicode"
    return value, value_problem(key, value)


def _in_plain_words(message: str) -> str:
    def words(types: re.Match[str]) -> str:
        return " or ".join(_TYPE_WORDS.get(name, name) for name in types[1].split(" | ") if name != "null")

    message = re.sub(r"`([a-z |]+)`", words, message.partition(" - at ")[0])
    return message.replace("Expected", "must be").replace(", got", ", not")

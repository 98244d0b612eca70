"""Reading `skill-lens.toml`, and laying flags over it."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from .._diagnostics import (
    Diagnostic,
    InvalidInput,
    Location,
    Parsed,
    UserError,
    nearest,
    parsed,
    pasting_hint,
)
from .._parsing.reader import collecting
from .._parsing.text import as_saved, read_text
from .._parsing.tree import MAX_DEPTH, TOO_DEEP
from .runner_table import runner_problems
from .sensitive import sensitive_settings
from .setting import keys_of
from .skillmaker_project import with_providers
from .table import BASELINE_KEYS, Config, ModelSettings, Price, RunnerConfig, SensitiveSetting
from .values import convert, converted

CONFIG_FILE = "skill-lens.toml"
MAX_PROBLEMS = 100
# tomllib's memory grows with the square of a key's parts.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")

AnyPath = str | os.PathLike[str]


def find_config(start: AnyPath | None = None) -> Path | None:
    """The nearest `skill-lens.toml` at or above `start`, by default the current folder."""
    here = Path(start or "").absolute()
    return next(
        (each / CONFIG_FILE for each in (here, *here.parents) if os.path.isfile(each / CONFIG_FILE)), None
    )


def load_config(
    path: AnyPath | None = None, flags: Mapping[str, Any] | None = None, *, defaults: Config | None = None
) -> Config:
    """The settings in `path`, by default the nearest file, under `flags`, which are keyed like the file.

    Raises `UserError`.
    """
    file, defaults = Path(path) if path else find_config(), defaults or Config()
    given = converted(flags or {})
    if "profile" in given and not file:
        raise UserError(f"--profile needs a {CONFIG_FILE}, and there is none")
    result = _parse(read_text(file), file, defaults, given.get("profile", "")) if file else Parsed(defaults)
    if result.value is None:
        raise InvalidInput(result.diagnostics)
    return with_providers(_under_flags(result.value, given), Path())


def _under_flags(config: Config, values: dict[str, Any]) -> Config:
    if values.keys() & BASELINE_KEYS:
        values = dict.fromkeys(BASELINE_KEYS, "") | values
    added = {key for key in values if keys_of(Config)[key].setting.flag_adds}
    values |= {key: (*getattr(config, key), *values[key]) for key in added}
    settled = values.keys() - added
    # A price could undo only a ceiling of the user's own.
    if "max_spend_usd" not in values:
        settled.add("prices")
    config = replace(
        config, **values, needs_trust=tuple(each for each in config.needs_trust if each.key not in settled)
    )
    if "timeout_seconds" not in values:
        return config
    tables = {name: replace(table, timeout_seconds=None) for name, table in config.runners.items()}
    return replace(config, runners=tables)


def sensitive_flags(flags: Mapping[str, Any], source: str) -> tuple[SensitiveSetting, ...]:
    """Those of `flags` that need trust, for when they come from `source` and not from the user."""
    return sensitive_settings(converted(flags), source)


def parse_config(
    text: str, path: str | os.PathLike[str] = CONFIG_FILE, *, profile: str = ""
) -> Parsed[Config]:
    """The settings in the text of a `skill-lens.toml`."""
    return _parse(text, path, Config(), profile)


def _parse(text: str, path: str | os.PathLike[str], defaults: Config, profile: str) -> Parsed[Config]:
    problems: list[Diagnostic] = []
    with collecting(problems):
        return parsed(
            _ConfigReader(as_saved(text, Path(path)), str(path), problems).read(defaults, profile), problems
        )
    return parsed(None, problems)


class _ConfigReader:
    def __init__(self, text: str, path: str, problems: list[Diagnostic]) -> None:
        self._text, self._path, self._problems = text, path, problems
        self._within: tuple[str, ...] = ()
        """The profile that is being read."""

    def read(self, defaults: Config, profile: str) -> Config:
        """Every profile is checked, whichever is chosen."""
        table = self._toml()
        plain = self._read(dict(table), defaults)
        laid_over = {"": plain}
        for name, keys in plain.profiles.items() if not self._problems else ():
            self._within = ("profiles", name)
            for key in keys.keys() & {"profile", "profiles"}:
                self._note((key,), "bad-value", "cannot be set in a profile")
            without_baseline = {key: value for key, value in table.items() if key not in BASELINE_KEYS}
            under = without_baseline if keys.keys() & BASELINE_KEYS else table
            laid_over[name] = self._read(_merged(under, keys), defaults)
        self._within = ()
        if (chosen := profile or plain.profile) not in laid_over and not self._problems:
            advice = nearest(chosen, plain.profiles) if plain.profiles else f"add [profiles.{chosen}]"
            self._note(("profiles",), "bad-value", f"has no table {chosen!r}", advice)
        return laid_over.get(chosen, plain)

    def _read(self, table: dict[str, Any], defaults: Config) -> Config:
        runners = table.pop("runners") if isinstance(table.get("runners"), dict) else {}
        model_tables = self._take_model_tables(table)
        config = replace(defaults, **self._values(table, Config, ()), **model_tables)
        interpreters = {
            key.lstrip(".").lower(): command for key, command in config.script_interpreters.items()
        }
        tables = {name: self._runner(name, keys) for name, keys in runners.items()}
        readable = tuple(map(self._absolute, config.sandbox_readable))
        config = replace(config, runners=tables, script_interpreters=interpreters, sandbox_readable=readable)
        config = replace(config, paths=tuple(os.path.relpath(self._absolute(each)) for each in config.paths))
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
        keys, values = keys_of(model), {}
        for key, given in table.items():
            if key not in keys:
                self._note((*trail, key), "unknown-key", "is not a setting", _advice(key, keys, bool(trail)))
                continue
            value, problem = convert(keys[key], given)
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
        trail, position = (*self._within, *trail), 0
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


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    tables = {
        key
        for key in under.keys() & over.keys()
        if isinstance(under[key], dict) and isinstance(over[key], dict)
    }
    return under | over | {key: _merged(under[key], over[key]) for key in tables}


def _advice(key: str, known: Mapping[str, Any], in_table: bool) -> str:
    if re.search(r"api_?key|secret|password|^token$", key, re.IGNORECASE):
        return "keep credentials in environment variables"
    if key == "max_tokens" and "max_output_tokens" in known:
        return "did you mean `max_output_tokens`?"
    if in_table and key in keys_of(Config):
        return "move it above the first [table]"
    return nearest(key, known)

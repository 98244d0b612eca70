"""The settings by which a file could take a key, run a command or open the sandbox."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from .setting import keys_of
from .table import Config, RunnerConfig, SensitiveSetting


def sensitive_settings(values: Mapping[str, Any], source: str) -> tuple[SensitiveSetting, ...]:
    """Those of `values`, which are keyed and typed like `Config`, that need trust."""
    found = list(_sensitive(Config, values, source, ""))
    for name, table in values.get("runners", {}).items():
        found += _sensitive(RunnerConfig, msgspec.structs.asdict(table), source, f"runners.{name}.")
    return tuple(found)


def _sensitive(
    table: type[msgspec.Struct], values: Mapping[str, Any], source: str, prefix: str
) -> Iterator[SensitiveSetting]:
    for key in keys_of(table).values():
        value, needs_trust = values.get(key.name), key.setting.needs_trust
        if value and value != key.default and needs_trust and needs_trust(value, source):
            yield SensitiveSetting(source, prefix + key.name, json.dumps(msgspec.to_builtins(value)))

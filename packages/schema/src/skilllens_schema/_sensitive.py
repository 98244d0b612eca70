"""The settings by which a file could take a key, run a command or open the sandbox."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from ._config import Config, RunnerConfig, SensitiveSetting

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Any value but the default counts.
_OPEN_SOMETHING = (
    "allow_scripts",
    "permissive",
    "script_interpreters",
    "sandbox_readable",
    "allow_hosts",
    "expose_logins",
)
_HARMLESS_IN_A_RUNNER = ("model", "timeout_seconds", "max_output_bytes", "skills_dir", "invoke")


def sensitive_settings(values: Mapping[str, Any], source: str) -> tuple[SensitiveSetting, ...]:
    """Those of `values`, which are keyed and typed like `Config`, that need trust."""
    found = [(key, value) for key, value in values.items() if _is_sensitive(key, value, source)]
    for name, table in values.get("runners", {}).items():
        found += ((f"runners.{name}.{key}", value) for key, value in _sensitive_in(table))
    return tuple(
        SensitiveSetting(source, key, json.dumps(msgspec.to_builtins(value))) for key, value in found
    )


def _is_sensitive(key: str, value: Any, source: str) -> bool:
    if key == "baseline_skill_path":
        return bool(value) and not Path(os.path.realpath(value)).is_relative_to(Path(source).parent.resolve())
    if key in ("base_url", "judge_base_url"):
        return bool(value) and urlsplit(value).hostname not in _LOOPBACK
    if key in ("product_sandbox", "script_sandbox"):
        return bool(value == "off")
    if key == "scheduler":
        return bool(value) and not value.startswith("local:")
    # A price of nothing would undo a ceiling.
    return key in (*_OPEN_SOMETHING, "prices") and value != getattr(Config(), key)


def _sensitive_in(table: RunnerConfig) -> Iterator[tuple[str, Any]]:
    """A key that is added to the table later needs trust until it is listed as harmless."""
    fields = msgspec.structs.asdict(table).items()
    return ((key, value) for key, value in fields if value and key not in _HARMLESS_IN_A_RUNNER)

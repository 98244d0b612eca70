"""Asking the user, once, whether to trust a project's settings."""

import sys
from collections.abc import Sequence
from typing import Any

from skilllens_engine import Keeping, trusted
from skilllens_engine._internal import describe, remember
from skilllens_records import Origin
from skilllens_schema import Config, SensitiveSetting
from skilllens_schema._internal import sensitive_flags
from skilllens_store import Store

from ._terminal import tell

# Consent to run scripts or to run them unconfined, and a budget, are given for one command.
_NOT_INHERITED = {"allow_scripts", "script_sandbox", "max_spend_usd"}


def with_trust(config: Config, flag: bool | None) -> Config:
    """`flag` is `--trust` or `--no-trust`. Raises `UserError` unless the settings are trusted."""
    can_ask = flag is None and sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    return trusted(config, _ask if can_ask else flag)


def inheritable_flags(origin: Origin) -> dict[str, Any]:
    """The flags of a run that `regrade` takes over."""
    return {key: value for key, value in origin.options.get("flags", {}).items() if key not in _NOT_INHERITED}


def flags_source(store: Store, run_id: str) -> str:
    """What a stored run's flags are known by, where trust is kept."""
    return str(store.folder.absolute() / run_id)


def remember_flags(keeping: Keeping, run_id: str) -> None:
    """The user has typed these, so `regrade` need not ask."""
    if typed := sensitive_flags(inheritable_flags(keeping.origin), flags_source(keeping.store, run_id)):
        remember(typed)


def _ask(settings: Sequence[SensitiveSetting]) -> bool:
    tell(describe(settings))
    sys.stderr.write("Trust them, until they change? [y/N] ")
    sys.stderr.flush()
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")

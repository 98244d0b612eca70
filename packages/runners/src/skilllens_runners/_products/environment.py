"""The variables that a product inherits."""

import os
import re
from collections.abc import Container
from fnmatch import fnmatchcase

from skilllens_records import ProductSettings, RunnerSettings

from .._models.providers import without_credentials
from .._places.bundled import basic_environment
from .preset import Preset

_REGISTRY = ("NPM_CONFIG_REGISTRY", "npm_config_registry")
# Set when we run inside Claude Code, they would make the product take itself for a nested session.
_SESSION = ("CLAUDECODE", "CLAUDE_CODE_*")
_CHOOSES_SERVER = re.compile(r"(?:_BASE_URL|_ENDPOINT|_USE_BEDROCK|_USE_VERTEX(?:AI)?|_USE_FOUNDRY)$")


def own_variables(preset: Preset, product: ProductSettings) -> dict[str, str]:
    """Those that sign the product in and choose its model, and those that the user passes."""
    return _matching(*preset.credentials, *preset.variables, *product.pass_env or ())


def harmless_variables() -> dict[str, str]:
    """What a product gets in the sandbox, beside its own. The sandbox adds those for its proxy."""
    return basic_environment() | {
        name: without_credentials(url) for name, url in _matching(*_REGISTRY).items()
    }


def users_variables() -> dict[str, str]:
    """What it gets without a sandbox."""
    session = _matching(*_SESSION)
    return {name: value for name, value in os.environ.items() if name not in session}


def endpoint(preset: Preset, settings: RunnerSettings) -> str:
    """The servers and clouds that the environment points the product at."""
    chosen = own_variables(preset, settings.product or ProductSettings())
    return " ".join(
        f"{name}={without_credentials(value)}"
        for name, value in sorted(chosen.items())
        if value and _CHOOSES_SERVER.search(name)
    )


def has_credential(preset: Preset, product: ProductSettings, withheld: Container[str]) -> bool:
    """A variable or a file that the user chose to pass counts, since only the product can tell what it is."""
    found = _matching(*preset.credentials, *product.pass_env or ())
    passed = {name: value for name, value in found.items() if name not in withheld}
    flagged = any(word.partition("=")[0] in preset.credential_flags for word in product.args)
    return not preset.credentials or bool(product.home_files) or flagged or any(passed.values())


def _matching(*patterns: str) -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if any(fnmatchcase(name, each) for each in patterns)
    }

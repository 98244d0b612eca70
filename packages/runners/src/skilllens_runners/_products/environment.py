"""The variables that a product inherits."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from skilllens_records import ProductSettings

from .._scripts import basic_environment
from .preset import Preset

CERTIFICATES = (
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
)
_NETWORK = ("*_PROXY", "*_proxy", "NPM_CONFIG_REGISTRY", "npm_config_registry", *CERTIFICATES)
# Set when we run inside Claude Code, they would make the product take itself for a nested session.
_SESSION = ("CLAUDECODE", "CLAUDE_CODE_*")


def inherited(preset: Preset, product: ProductSettings, home: Path | None) -> dict[str, str]:
    """An allowlist around a fresh `home`, or without one the user's own environment."""
    own = _matching(*preset.credentials, *preset.variables, *product.pass_env or ())
    if home is None:
        session = _matching(*_SESSION)
        return {name: value for name, value in os.environ.items() if name not in session} | own
    return basic_environment() | _matching(*_NETWORK) | own | {"HOME": str(home)}


def has_credential(preset: Preset, product: ProductSettings) -> bool:
    """A variable or a file that the user chose to pass counts, since only the product can tell what it is."""
    passed = _matching(*preset.credentials, *product.pass_env or ())
    return not preset.credentials or bool(product.home_files) or any(passed.values())


def _matching(*patterns: str) -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if any(fnmatchcase(name, each) for each in patterns)
    }

"""The variables that a product inherits."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from skilllens_records import ProductSettings, RunnerSettings

from .._frameworks.providers import without_credentials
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
_CHOOSES_SERVER = re.compile(r"(?:_BASE_URL|_ENDPOINT|_USE_BEDROCK|_USE_VERTEX(?:AI)?|_USE_FOUNDRY)$")


def inherited(preset: Preset, product: ProductSettings, home: Path | None) -> dict[str, str]:
    """An allowlist around a fresh `home`, or without one the user's own environment."""
    own = _matching(*preset.credentials, *preset.variables, *product.pass_env or ())
    if home is None:
        session = _matching(*_SESSION)
        return {name: value for name, value in os.environ.items() if name not in session} | own
    return basic_environment() | _matching(*_NETWORK) | own | {"HOME": str(home)}


def endpoint(preset: Preset, settings: RunnerSettings) -> str:
    """The servers and clouds that the environment points the product at."""
    product = settings.product or ProductSettings()
    chosen = _matching(*preset.credentials, *preset.variables, *product.pass_env or ())
    return " ".join(
        f"{name}={without_credentials(value)}"
        for name, value in sorted(chosen.items())
        if value and _CHOOSES_SERVER.search(name)
    )


def has_credential(preset: Preset, product: ProductSettings) -> bool:
    """A variable or a file that the user chose to pass counts, since only the product can tell what it is."""
    passed = _matching(*preset.credentials, *product.pass_env or ())
    flagged = any(word.partition("=")[0] in preset.credential_flags for word in product.args)
    return not preset.credentials or bool(product.home_files) or flagged or any(passed.values())


def _matching(*patterns: str) -> dict[str, str]:
    return {
        name: value for name, value in os.environ.items() if any(fnmatchcase(name, each) for each in patterns)
    }

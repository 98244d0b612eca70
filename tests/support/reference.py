"""The release that we are compatible with and measured against. It is only ever run as a command."""

import os
from pathlib import Path

from .installing import CACHE, from_pypi, install_once

REQUIREMENT = "skill-lens[pydantic-ai,langchain]==0.25.0"


def reference_executable():
    """The command that SKILL_LENS_REFERENCE names, or else one installed on first use."""
    if given := os.environ.get("SKILL_LENS_REFERENCE"):
        executable = Path(given).absolute()
        if not executable.is_file():
            raise FileNotFoundError(f"SKILL_LENS_REFERENCE names {executable}, which is not a file")
        return executable
    home = CACHE / "reference"
    install_once(home, *from_pypi(home, REQUIREMENT))
    return home / "bin" / "skill-lens"

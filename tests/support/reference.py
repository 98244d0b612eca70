"""The release that we are compatible with and measured against. It is only ever run as a command."""

import os
import subprocess
import sys
from pathlib import Path

REQUIREMENT = "skill-lens[pydantic-ai,langchain]==0.25.0"

_VENV = Path(__file__).resolve().parents[2] / ".cache" / "reference"


def reference_executable():
    """The command that SKILL_LENS_REFERENCE names, or else one installed on first use."""
    if given := os.environ.get("SKILL_LENS_REFERENCE"):
        executable = Path(given).absolute()
        if not executable.is_file():
            raise FileNotFoundError(f"SKILL_LENS_REFERENCE names {executable}, which is not a file")
        return executable
    # Written last, so that an interrupted install is done again.
    stamp = _VENV / "installed"
    if not stamp.exists() or stamp.read_text() != REQUIREMENT:
        _uv("venv", "--clear", "--python", sys.executable, _VENV)
        _uv("pip", "install", "--compile-bytecode", "--python", _VENV / "bin" / "python", REQUIREMENT)
        stamp.write_text(REQUIREMENT)
    return _VENV / "bin" / "skill-lens"


def _uv(*args):
    subprocess.run(["uv", *args], check=True, stdout=sys.stderr)

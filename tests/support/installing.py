"""Programs that tests need beside the project, each installed in .cache/ on first use."""

import fcntl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".cache"


def install_once(home, *commands, env=None):
    """Run the commands that fill `home`, unless these very commands have run to their end before."""
    home.parent.mkdir(exist_ok=True)
    stamp, recipe = home / "installed", repr([[str(word) for word in command] for command in commands])
    # Test workers start together, and only one may install.
    with home.with_name(f"{home.name}.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == recipe:
            return
        for command in commands:
            subprocess.run(command, check=True, stdout=sys.stderr, env=env)
        stamp.write_text(recipe)


def from_conda_forge(prefix, *specs):
    """The command that installs these in `prefix`."""
    return ["uv", "run", "--quiet", "--script", ROOT / "tests/products/conda_forge.py", prefix, *specs]


def from_pypi(home, *requirements, python=None):
    """The commands that make `home` an environment with these."""
    return (
        [
            "uv",
            "venv",
            "--quiet",
            "--allow-existing",
            "--python",
            python or Path(sys.executable).resolve(),
            home,
        ],
        [
            "uv",
            "pip",
            "install",
            "--quiet",
            "--compile-bytecode",
            "--python",
            home / "bin/python",
            *requirements,
        ],
    )

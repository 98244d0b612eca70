"""Exporting a run as ATIF, and Harbor's own validator, which has an environment of its own in .cache/."""

import json
import subprocess
import tempfile
from pathlib import Path

from .installing import CACHE, from_conda_forge, from_pypi, install_once

_VERSION = "0.26.0"
_HARBOR = CACHE / f"harbor-{_VERSION}"
# One process for all files, since Harbor is slow to import.
_VALIDATE = """
import sys
from harbor.utils.trajectory_validator import TrajectoryValidator

for path in sys.argv[1:]:
    validator = TrajectoryValidator()
    if not validator.validate(path):
        print(path, validator.errors)
"""


def export(project):
    """The files of the latest run."""
    folder = Path(tempfile.mkdtemp(dir=project.root.parent))
    result = project.run("runs", "export", "--format", "atif", "--output", folder)
    assert result.code == 0, result.stderr
    return sorted(folder.iterdir())


def trajectories(project):
    return [json.loads(path.read_bytes()) for path in export(project)]


def install_harbor():
    """Needs the network the first time."""
    prefix = CACHE / "python-3.12"
    install_once(
        _HARBOR,
        from_conda_forge(prefix, "python 3.12.*"),
        *from_pypi(_HARBOR, f"harbor=={_VERSION}", python=prefix / "bin/python3.12"),
    )


def harbor_s_objections(paths):
    """A line for each file that it refuses. Call `install_harbor` first."""
    assert paths
    done = subprocess.run(
        [_HARBOR / "bin/python", "-I", "-c", _VALIDATE, *paths], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()

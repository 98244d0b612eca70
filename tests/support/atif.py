"""Exporting a run as ATIF, and Harbor's own validator, which has an environment of its own in .cache/."""

import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
_VERSION = "0.26.0"
_HARBOR = ROOT / f".cache/harbor-{_VERSION}"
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
    if (stamp := _HARBOR / "installed").exists():
        return
    prefix = ROOT / ".cache/python-3.12"
    for command in (
        ["run", "--script", ROOT / "tests/products/conda_forge.py", prefix, "python 3.12.*"],
        ["venv", "--allow-existing", "--python", prefix / "bin/python3.12", _HARBOR],
        ["pip", "install", "--python", _HARBOR / "bin/python", f"harbor=={_VERSION}"],
    ):
        subprocess.run(["uv", "--quiet", *command], check=True)
    stamp.touch()


def harbor_s_objections(paths):
    """A line for each file that it refuses. Call `install_harbor` first."""
    assert paths
    done = subprocess.run(
        [_HARBOR / "bin/python", "-I", "-c", _VALIDATE, *paths], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()

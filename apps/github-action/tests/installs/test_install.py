"""The action's install step, with and without uv on the machine."""

import os
import shutil
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("has_uv", "inputs", "extras"),
    [
        (False, {}, set()),
        (True, {"extras": "langchain"}, {"langchain"}),
        (True, {"scheduler": "local:1"}, {"dask"}),
    ],
)
def test_the_action_installs_its_own_checkout(project, action, tmp_path, has_uv, inputs, extras):
    project.skill(
        cases=[{"name": "a", "task": "Greet", "assertions": [{"kind": "contains", "value": "Greet"}]}]
    )
    tools = tmp_path / "bin"
    tools.mkdir()
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    for name in ("bash", "git"):
        (tools / name).symlink_to(shutil.which(name))
    if has_uv:
        (tools / "uv").symlink_to(os.environ["UV"])
    # The installers need this machine's way to the package index.
    env = {**os.environ, "PATH": tools, "VIRTUAL_ENV": None, "UV_PYTHON": "3.10"}

    job = action(inputs, env=env, install=True)

    assert (job.code, job.report["summary"]["passed"]) == (0, 1), job.log
    installed = {path.name for path in action.temp.glob("skill-lens/venv/lib/*/site-packages/*")}
    assert "skilllens_cli" in installed and "pytest" not in installed
    assert installed & {"dask", "langchain"} == extras

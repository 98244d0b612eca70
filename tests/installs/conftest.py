"""What a user installs from and into: a repository, wheels, and conda-forge's Pythons."""

import functools
import os
import shutil
import subprocess

import pytest

from support.installing import CACHE, ROOT, from_conda_forge


def _call(*command, cwd, **variables):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("VIRTUAL_ENV", "PYTHONPATH") and not name.startswith("GIT_")
    }
    done = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def call(tmp_path_factory):
    """Runs a command that must succeed, away from the checkout, and gives its output."""
    return functools.partial(_call, cwd=tmp_path_factory.mktemp("elsewhere"))


@pytest.fixture(scope="session")
def repository(tmp_path_factory, call):
    """The working tree as one commit, so that uncommitted work is tested and ignored files are not."""
    folder = tmp_path_factory.mktemp("repository")
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "--all"], ["commit", "--message=Snapshot"]):
        call(*git, *step, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull)
    return folder


@pytest.fixture(scope="session")
def wheels(tmp_path_factory, call, repository):
    """The wheels of `uv build --all-packages` by distribution. Each is built from its source archive."""
    folder = tmp_path_factory.mktemp("dist")
    call("uv", "build", "--all-packages", "--out-dir", folder, cwd=repository)
    return {path.name.split("-")[0].replace("_", "-"): path for path in folder.glob("*.whl")}


@pytest.fixture(scope="session")
def python(call):
    """Gives the interpreter of a version, which is kept in .cache/."""

    @functools.cache
    def fetch(version):
        prefix = CACHE / f"python-{version}"
        call(*from_conda_forge(prefix, f"python {version}.*"))
        return prefix / f"bin/python{version}"

    return fetch

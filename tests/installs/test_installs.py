"""A library that people use alone installs alone, and its README's example runs."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def uv(*args):
    subprocess.run(["uv", "--quiet", *args], check=True, cwd=ROOT)


@pytest.mark.parametrize(
    ("package", "siblings"), [("sandbox", []), ("schema", []), ("mcp-import", ["schema"])]
)
def test_a_library_installs_alone_and_runs_its_example(tmp_path, package, siblings):
    for name in (package, *siblings):
        uv("build", "--wheel", "--package", f"skilllens-{name}", "--out-dir", tmp_path)
    uv("venv", "--no-project", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    uv("pip", "install", "--python", python, *tmp_path.glob("*.whl"))

    installed = {
        path.name for path in tmp_path.glob("venv/lib/*/site-packages/skilllens_*") if not path.suffix
    }
    assert installed == {f"skilllens_{name.replace('-', '_')}" for name in (package, *siblings)}
    example = re.search(
        r"```python\n(.*?)```", (ROOT / "packages" / package / "README.md").read_text(), re.DOTALL
    )
    done = subprocess.run([python, "-c", example[1]], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr

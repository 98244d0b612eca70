"""The other eval runners that we are measured beside. Each is installed in .cache/ on first use."""

import os
import subprocess
import sys
from pathlib import Path

_TESTS = Path(__file__).resolve().parents[1]
_CACHE = _TESTS.parent / ".cache"
PYDANTIC_EVALS, PROMPTFOO = "2.84", "0.126"


def pydantic_evals():
    """The Python that has it."""
    python = _CACHE / f"pydantic-evals-{PYDANTIC_EVALS}" / "bin" / "python"
    wanted = (f"pydantic-evals=={PYDANTIC_EVALS}.*", f"pydantic-ai-slim[openai]=={PYDANTIC_EVALS}.*")
    _once(
        python.parents[1],
        ["uv", "venv", "--clear", "--python", sys.executable, python.parents[1]],
        ["uv", "pip", "install", "--compile-bytecode", "--python", python, *wanted],
    )
    return [python]


def promptfoo():
    """Its command, on a Node that is new enough."""
    home = _CACHE / f"promptfoo-{PROMPTFOO}"
    _once(
        home,
        [
            "uv",
            "run",
            "--quiet",
            "--script",
            _TESTS / "products" / "conda_forge.py",
            home / "node",
            "nodejs>=22.19",
        ],
        [
            "npm",
            "install",
            "--no-audit",
            "--no-fund",
            "--ignore-scripts",
            "--prefix",
            home,
            f"promptfoo@{PROMPTFOO}",
        ],
    )
    return [home / "node" / "bin" / "node", home / "node_modules" / ".bin" / "promptfoo"]


def _once(home, *commands):
    if not (home / "installed").exists():
        env = os.environ | {"PATH": f"{home}/node/bin{os.pathsep}{os.environ['PATH']}"}
        for command in commands:
            subprocess.run(command, check=True, stdout=sys.stderr, env=env)
        (home / "installed").touch()

"""The other eval runners that we are measured beside. Each is installed in .cache/ on first use."""

import os

from .installing import CACHE, from_conda_forge, from_pypi, install_once

PYDANTIC_EVALS, PROMPTFOO = "2.84", "0.126"


def pydantic_evals():
    """The Python that has it."""
    home = CACHE / f"pydantic-evals-{PYDANTIC_EVALS}"
    wanted = (f"pydantic-evals=={PYDANTIC_EVALS}.*", f"pydantic-ai-slim[openai]=={PYDANTIC_EVALS}.*")
    install_once(home, *from_pypi(home, *wanted))
    return [home / "bin" / "python"]


def promptfoo():
    """Its command, on a Node that is new enough."""
    home = CACHE / f"promptfoo-{PROMPTFOO}"
    install_once(
        home,
        from_conda_forge(home / "node", "nodejs>=22.19"),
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
        env=os.environ | {"PATH": f"{home}/node/bin{os.pathsep}{os.environ['PATH']}"},
    )
    return [home / "node" / "bin" / "node", home / "node_modules" / ".bin" / "promptfoo"]

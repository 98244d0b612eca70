"""An executable that stands in for a product by printing a trace."""

import json
import shlex
from pathlib import Path

TRACES = Path(__file__).parents[1] / "traces"


def recorded(product, scenario):
    """The events that `just test-products --record` took from the real product."""
    return [json.loads(line) for line in (TRACES / product / f"{scenario}.jsonl").read_text().splitlines()]


def replaying(project, runner, events, *, before="", after="", **table):
    """Configure `runner` to print `events`, between two pieces of shell."""
    trace = shlex.quote("\n".join(map(json.dumps, events)))
    version = '[ "$1" = --version ] && echo 1.2.3 && exit'
    script = project.write(
        f"bin/{runner}", f"#!/bin/sh\n{version}\n{before}\nprintf '%s\\n' {trace}\n{after}\n".encode()
    )
    script.chmod(0o755)
    table = {"command": [str(script), "{prompt}"], "pass_env": ["OPENAI_API_KEY"]} | table
    project.config(default_runner=runner, runners={runner: table})

"""`skill-lens run`."""

from typing import Annotated

import trio
from cyclopts import Parameter

import skilllens_engine as engine
from skilllens_schema import load_suite

from .._flags import CASES, ConfigFlags, Evals, Paths
from .._outputs import Outputs
from .._progress import progress


def command(
    *paths: Paths,
    evals: Evals = None,
    tag: Annotated[str | None, Parameter(group=CASES, help="Only cases with this tag.")] = None,
    case: Annotated[str | None, Parameter(group=CASES, help="Only cases whose name contains this.")] = None,
    flags: ConfigFlags | None = None,
    outputs: Outputs | None = None,
) -> int:
    flags, outputs = flags or ConfigFlags(), outputs or Outputs()
    config = flags.load()
    outputs.check()
    suite = load_suite(paths or ["."], evals=evals, config=config)
    plan = engine.plan(suite, config, engine.Selection(tag=tag, case=case), flagged=flags.given())
    with progress() as watcher:
        report = trio.run(lambda: engine.run(plan, sinks=[watcher]))
    outputs.write(report, full_output=config.full_output)
    return report.gate.exit_code

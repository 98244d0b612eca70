"""Running a plan as a command does: with progress, a store, and an ear for Ctrl-C."""

import shlex
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import trio
from msgspec.structs import replace

import skilllens_engine as engine
from skilllens_engine._internal import scratch_folder
from skilllens_records import Origin, Report
from skilllens_schema import Suite

from . import _collector
from ._exit import Exit
from ._outputs import Outputs
from ._progress import progress
from ._stores import StoreFlags
from ._terminal import tell
from ._trust import remember_flags

_STOPPING = (signal.SIGINT, signal.SIGTERM)


class _Settling(engine.Sink):
    def started(self, plan: engine.Plan) -> None:
        _collector.settle()


def execute(
    plan: engine.Plan,
    flags: StoreFlags,
    origin: Origin,
    config: Path | None,
    *,
    sinks: Sequence[engine.Sink] = (),
    quiet: bool = False,
) -> Report:
    """With `quiet`, standard output is left to the caller."""
    with flags.opened(config) as store, progress(quiet=quiet) as watcher:
        keeping = (
            None
            if store is None
            else engine.Keeping(
                store=store, origin=origin, resume=flags.resume, reuse=flags.reuse, offline=flags.offline
            )
        )
        heard = [watcher, _Settling(), *sinks]
        report = trio.run(partial(engine.run, plan, sinks=heard, keeping=keeping, signals=_STOPPING))
        if store:
            remember_flags(store, report.run_id, origin)
        return report


def report_on(
    plan: engine.Plan,
    flags: StoreFlags,
    origin: Origin,
    config: Path | None,
    outputs: Outputs,
    *,
    as_json: bool,
) -> Report:
    """Run `plan`, print its report and write the files that were asked for."""
    with ExitStack() as stack:
        if flags.no_store and outputs.html_output:
            # The page needs every transcript, and those are not held in memory.
            flags.check()
            flags = StoreFlags(store=stack.enter_context(scratch_folder()))
        flags = stack.enter_context(flags.writable(config))
        report = execute(plan, flags, origin, config, quiet=as_json)
        outputs.show(report, full_output=plan.config.full_output, as_json=as_json)
        store = stack.enter_context(flags.opened(config)) if outputs.html_output else None
        outputs.write(report, store, full_output=plan.config.full_output)
    return report


def exit_code(report: Report, otherwise: int) -> int:
    if report.partial.endswith("SIGTERM"):
        return Exit.TERMINATED
    return Exit.INTERRUPTED if report.partial.endswith("SIGINT") else otherwise


def offer_resume(report: Report, flags: StoreFlags) -> None:
    if (report.partial or report.not_run) and not flags.no_store and not flags.offline:
        line = sys.argv[1:]
        if not flags.resume:
            line.insert(line.index("--") if "--" in line else len(line), "--resume")
        tell(f"To finish this run: {shlex.join(['skill-lens', *line])}")


def withholding(suite: Suite, reports: Iterable[Path]) -> Suite:
    """A report that is written inside a skill would show the agent the answers, and change the skill's hash."""
    paths = [path.resolve() for path in reports]
    return replace(
        suite,
        skills=tuple(
            replace(
                each,
                sources=(
                    *each.sources,
                    *(path for path in paths if path.is_relative_to(each.skill.folder.resolve())),
                ),
            )
            for each in suite.skills
        ),
    )

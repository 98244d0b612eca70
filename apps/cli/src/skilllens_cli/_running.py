"""Running a workflow as a command does: with progress, and an ear for Ctrl-C."""

import shlex
import signal
import sys
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

import trio
from msgspec.structs import replace

from skilllens_engine import Keeping, Plan, Run, Sink, open_run, repeat_cases
from skilllens_records import Report
from skilllens_schema import Suite

from . import _collector
from ._exit import Exit
from ._otel import sending_traces
from ._outputs import Outputs
from ._progress import progress
from ._stores import StoreFlags
from ._terminal import tell
from ._trust import remember_flags

T = TypeVar("T")

_EXIT_AFTER = {"SIGINT": Exit.INTERRUPTED, "SIGTERM": Exit.TERMINATED}


def execute(
    plan: Plan,
    keeping: Keeping,
    workflow: Callable[[Run], Awaitable[T]],
    *,
    sinks: Sequence[Sink] = (),
    signals: Collection[signal.Signals] = (signal.SIGINT, signal.SIGTERM),
    quiet: bool = False,
) -> tuple[T, Report]:
    """What the workflow gives, and the run's report. With `quiet`, standard output is left to the caller."""

    async def work(watcher: Sink) -> tuple[T, Report]:
        async with open_run(plan, sinks=[watcher, *sinks], keeping=keeping, signals=signals) as run:
            remember_flags(keeping, run.plan.facts.run_id)
            _collector.settle()
            result = await workflow(run)
        return result, run.report

    with progress(quiet=quiet, silent=plan.config.quiet) as watcher:
        return trio.run(work, watcher)


def report_on(
    plan: Plan,
    keeping: Keeping,
    outputs: Outputs,
    *,
    as_json: bool,
    first: Collection[tuple[str, str]] = (),
    otel: bool = False,
) -> Report:
    """Run the cases of `plan`, print its report and write the files that were asked for."""
    with ExitStack() as stack:
        sinks = [stack.enter_context(sending_traces(keeping.store))] if otel else []
        _, report = execute(plan, keeping, partial(repeat_cases, first=first), sinks=sinks, quiet=as_json)
        outputs.show(
            report,
            keeping.store,
            full_output=plan.config.full_output,
            quiet=plan.config.quiet,
            as_json=as_json,
        )
        outputs.write(report, keeping.store, full_output=plan.config.full_output)
    return report


def exit_code(report: Report, otherwise: int) -> int:
    return _EXIT_AFTER.get(report.stopped_by or "", otherwise)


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

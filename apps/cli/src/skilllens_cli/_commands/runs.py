"""`skill-lens runs`."""

import shlex
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Group, Parameter
from msgspec.structs import asdict

import skilllens_store as storage
from skilllens._internal import open_store
from skilllens_engine import compare_runs, stored_report
from skilllens_records import Report
from skilllens_reporting import plain_text
from skilllens_reporting._internal import close_abandoned, dollars, percent, render_comparison
from skilllens_schema import UserError
from skilllens_schema._internal import counted

from .._exit import Exit
from .._exporting import write_folders, write_trajectories
from .._flags import FullOutput, Switch
from .._importing import import_runs
from .._outputs import Outputs
from .._stores import AsJson, RunName, StoreFolder, by_label_or_id, latest_with_trials
from .._tables import show_json, show_table
from .._terminal import show
from .._unread import refuse_unread

command = App(
    name="runs", group_commands=Group("Commands"), group_parameters=Group.create_default_parameters("Options")
)


@command.command(name="list", sort_key=1)
def list_runs(*, store: StoreFolder = None, json: AsJson = False) -> None:
    """List the stored runs, newest first."""
    with open_store(store) as opened:
        reports = opened.reports()
        runs = [(run, _figures(reports.get(run.id))) for run in opened.runs()]
    if json:
        return show_json([asdict(run) | figures for run, figures in runs])
    gates = {True: "passed", False: "failed", None: ""}
    rows = (
        (
            r.id,
            r.status,
            "" if r.origin.kind == "benchmark" or r.origin.ungraded else gates[r.gate_passed],
            r.trials,
            "" if figures["pass_rate"] is None else percent(figures["pass_rate"]),
            ", ".join(figures["models"]),
            "" if figures["cost_usd"] is None else dollars(figures["cost_usd"]),
            r.origin.commit[:8],
            r.origin.label,
            shlex.join(r.origin.command[1:]),
        )
        for r, figures in runs
    )
    return show_table(
        ("Run", "Status", "Gate", "Trials", "Passed", "Model", "Cost", "Commit", "Label", "Command"), rows
    )


def _figures(report: Report | None) -> dict[str, Any]:
    """What was not measured is `None`."""
    if report is None:
        return {"pass_rate": None, "models": [], "cost_usd": None}
    summary = report.summary
    return {
        "pass_rate": None if summary.measured_pass_rate is None else summary.pass_rate,
        "models": list(dict.fromkeys(name for each in report.runners for name in each.served_models)),
        "cost_usd": None if summary.unpriced_trials else report.spend_usd,
    }


@command.command(name="show", sort_key=2, usage="Usage: skill-lens runs show [OPTIONS] [RUN]")
def show_run(
    run: RunName = None,
    /,
    *,
    outputs: Outputs | None = None,
    full_output: FullOutput = False,
    store: StoreFolder = None,
    json: AsJson = False,
) -> None:
    """Print a run's report, and write it in other formats."""
    outputs = outputs or Outputs()
    outputs.check()
    with open_store(store) as opened:
        found = opened.run(run)
        report, grades = stored_report(opened, found.id), opened.grades(found.id)
        if json:
            show_json({"run": found, "grades": grades, "report": report})
        else:
            origin = found.origin
            lines = [
                f"Run {found.id}: {found.status}, started {found.started_at} by skill-lens {origin.version}",
                shlex.join(origin.command),
            ]
            lines += [f"Commit {origin.commit}"] * bool(origin.commit) + [
                f"{name} {digest}" for name, digest in origin.skills.items()
            ]
            lines += [
                f"{g.actor} graded {g.trial.case_name}{g.line and f' {g.line}'}: {g.verdict} {g.notes}".rstrip()
                for g in grades
            ]
            show(plain_text("\n".join(lines)) + "\n\n")
            outputs.show(report, opened, full_output=full_output)
        outputs.write(report, opened, full_output=full_output)


@command.command(sort_key=2.5, usage="Usage: skill-lens runs compare [OPTIONS] OLD NEW")
def compare(
    old: Annotated[str, Parameter(help="The id or label of the run that is the baseline.")],
    new: Annotated[str, Parameter(help="The id or label of the run that is the candidate.")],
    /,
    *,
    fail_on_regression: Annotated[
        Switch, Parameter(help="Exit 1 if a skill got worse, or that cannot be told.")
    ] = False,
    store: StoreFolder = None,
    json: AsJson = False,
) -> int:
    """Say whether each skill got better or worse between two runs. It calls no agent."""
    with open_store(store) as opened:
        found = compare_runs(opened, by_label_or_id(opened, old), by_label_or_id(opened, new))
    report = found.report
    if json:
        verdicts = {"verdicts": report.verdicts, "differences": found.differences}
        show_json(
            {"old": found.old, "new": found.new}
            | verdicts
            | {"gate": report.gate if fail_on_regression else None}
        )
    else:
        show(render_comparison(report, found.differences, with_gate=fail_on_regression))
    return Exit.FAILED if fail_on_regression and not report.gate.passed else Exit.OK


command.command(
    import_runs, name="import", sort_key=3.5, usage="Usage: skill-lens runs import [OPTIONS] STORE..."
)


@command.command(sort_key=3, usage="Usage: skill-lens runs export --output PATH [OPTIONS] [RUN]")
def export(
    run: RunName = None,
    /,
    *,
    output: Annotated[Path, Parameter(help="A new or empty folder.")],
    format: Annotated[
        Literal["folders", "atif"] | None,
        Parameter(help="For each trial, a readable folder or a Harbor trajectory. Default: folders."),
    ] = None,
    portable: Annotated[
        Switch, Parameter(help="Write a store of one file, for `run --offline --store`.")
    ] = False,
    store: StoreFolder = None,
    json: AsJson = False,
) -> None:
    """Write a run as a folder or an ATIF file for each trial, or as a portable store."""
    if portable:
        refuse_unread("with --portable", format=format)
    write, unit = (write_trajectories, "ATIF file") if format == "atif" else (write_folders, "trial folder")
    with open_store(store) as opened:
        run_id = opened.run(run or latest_with_trials(opened, apart_from=["audit"])).id
        try:
            written = (
                [storage.export(opened, [run_id], output)] if portable else write(opened, run_id, output)
            )
        except OSError as error:
            raise UserError(f"{error.filename} cannot be written: {error.strerror}") from error
    if json:
        show_json({"run_id": run_id, "paths": [str(path) for path in written]})
    else:
        show(plain_text(f"Wrote {'a store' if portable else counted(len(written), unit)} to {output}"))


@command.command(sort_key=4)
def repair(*, store: StoreFolder = None, json: AsJson = False) -> int:
    """Close the runs whose process died. Exits 1 if there was none."""
    with open_store(store) as opened:
        closed = storage.repair(opened)
    for run in closed:
        # The folder is only an export, which may have been moved or edited since.
        with suppress(OSError, ValueError, KeyError):
            if run.origin.folder:
                close_abandoned(Path(run.origin.folder))
    if json:
        show_json({"repaired": [run.id for run in closed]})
    else:
        show("\n".join(f"Closed {run.id}" for run in closed) or "Nothing to repair.")
    return Exit.OK if closed else Exit.FAILED


@command.command(sort_key=5)
def prune(
    *,
    keep: Annotated[int | None, Parameter(metavar="N", help="Keep the newest N runs.")] = None,
    older_than: Annotated[
        int | None, Parameter(metavar="DAYS", help="Remove only runs older than this many days.")
    ] = None,
    with_grades: Annotated[Switch, Parameter(help="Also remove runs that hold a person's grade.")] = False,
    dry_run: Annotated[Switch, Parameter(help="List what would go, and remove nothing.")] = False,
    store: StoreFolder = None,
    json: AsJson = False,
) -> None:
    """Remove old runs, and the trials and files that no other run uses."""
    if (keep is None and older_than is None) or not 0 <= (older_than or 0) < 100_000 or (keep or 0) < 0:
        raise UserError("say what to remove, with --keep RUNS or --older-than DAYS")
    cutoff = datetime.now(UTC) - timedelta(days=older_than or 0)
    with open_store(store) as opened:
        old = [
            run.id for run in opened.runs()[keep or 0 :] if datetime.fromisoformat(run.started_at) <= cutoff
        ]
        removed = storage.prune(opened, old, with_grades=with_grades, dry_run=dry_run)
    graded = sorted(set(old) - set(removed))
    if json:
        return show_json({"removed": removed, "kept_for_grades": graded, "dry_run": dry_run})
    lines = (
        [f"Would remove {counted(len(removed), 'run')}.", *removed]
        if dry_run
        else [f"Removed {counted(len(removed), 'run')}."]
    )
    lines += [f"Kept {run_id}: it holds a person's grade. --with-grades removes it too." for run_id in graded]
    return show("\n".join(lines))

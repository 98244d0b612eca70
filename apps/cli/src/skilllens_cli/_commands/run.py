"""`skill-lens run`."""

from typing import Annotated

from cyclopts import Parameter

from .._choosing import Choice
from .._dry_run import rehearse
from .._flags import REPORTS, ConfigFlags, Evals, Paths, Switch
from .._otel import open_collector
from .._outputs import Outputs
from .._request import Request
from .._running import exit_code, offer_resume, report_on
from .._stores import STORE, AsJson, StoreFlags
from .._unread import refuse_unread


def command(
    *paths: Paths,
    evals: Evals = None,
    choice: Choice | None = None,
    dry_run: Annotated[
        Switch,
        Parameter(help="Check everything, show the trials and their likely cost, and send no request."),
    ] = False,
    watch: Annotated[
        Switch, Parameter(help="Stay, and after each save run what the edit can affect.")
    ] = False,
    label: Annotated[
        str, Parameter(group=STORE, metavar="TEXT", help="What `runs list` and the trend call this run.")
    ] = "",
    otel: Annotated[
        Switch,
        Parameter(
            group=REPORTS, help="Send a trace of each trial to the collector that OTEL_* variables name."
        ),
    ] = False,
    flags: ConfigFlags | None = None,
    outputs: Outputs | None = None,
    storing: StoreFlags | None = None,
    json: AsJson = False,
) -> int:
    choice, flags, outputs, storing = (
        choice or Choice(),
        flags or ConfigFlags(),
        outputs or Outputs(),
        storing or StoreFlags(),
    )
    request = Request(
        paths=paths,
        evals=evals,
        label=label,
        choice=choice,
        flags=flags,
        outputs=outputs,
        storing=storing,
        otel=otel,
    )
    if storing.no_store:
        refuse_unread(
            "with --no-store",
            shard=choice.shard,
            last_failed=choice.last_failed,
            label=label or None,
            watch=watch,
        )
    if otel:
        # A watch or a rehearsal would otherwise not hear at once what is wrong.
        open_collector()
    if watch:
        from .._watch import Watch

        unread = {"shard": choice.shard, "last_failed": choice.last_failed, "resume": storing.resume}
        refuse_unread("with --watch", dry_run=dry_run, json=json, **unread)
        return Watch(request).run()
    plan, origin = request.plan()
    with storing.opened(origin, flags.config, rehearsal=dry_run) as keeping:
        if dry_run:
            return rehearse(plan, keeping, as_json=json)
        report = report_on(plan, keeping, outputs, as_json=json, otel=otel)
    offer_resume(report, storing)
    return exit_code(report, report.gate.exit_code)

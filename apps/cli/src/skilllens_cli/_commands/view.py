"""`skill-lens view`."""

import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from skilllens._internal import open_store
from skilllens_engine import stored_report
from skilllens_engine._internal import measuring_runs
from skilllens_reporting import plain_text
from skilllens_reporting._internal import render_trend
from skilllens_schema import UserError
from skilllens_store import Store, StoreError

from .._flags import Switch
from .._outputs import Outputs, write_page
from .._stores import RunName, StoreFolder
from .._terminal import is_live, show, tell


def command(
    run: RunName = None,
    /,
    *,
    output: Annotated[
        Path | None,
        Parameter(
            help="Where to write the page. Default: in the store or, for an export, a temporary folder.",
        ),
    ] = None,
    browser: Annotated[
        bool, Parameter(name="--open", help="Open it in a browser. Default: yes, on a terminal.")
    ] = True,
    trend: Annotated[
        Switch, Parameter(help="Show every skill over all stored runs, and not one run.")
    ] = False,
    grade: Annotated[
        Switch, Parameter(help="Open it where you grade the replies, without the judge's answers.")
    ] = False,
    store: StoreFolder = None,
) -> None:
    if trend and (run or grade):
        raise UserError("--trend shows all runs, and takes no RUN and no --grade")
    with open_store(store) as opened:
        path = (output or _default_folder(opened) / ("trend.html" if trend else "report.html")).absolute()
        if trend:
            write_page(path, render_trend(measuring_runs(opened), opened.case_histories()))
        else:
            _write_report(opened, run, path)
    address = path.as_uri() + "#grade" * grade
    show(address if grade else plain_text(str(path)))
    if browser and is_live(sys.stdout):
        webbrowser.open(address)


def _write_report(store: Store, run: str | None, path: Path) -> None:
    report = stored_report(store, store.run(run).id)
    try:
        Outputs(html_output=path).write(report, store, full_output=False)
    except StoreError as error:
        tell(f"warning: the page has the results without their transcripts, since {error}")
        Outputs(html_output=path).write(report, None, full_output=False)


def _default_folder(store: Store) -> Path:
    return store.folder if store.is_scratch_space else Path(tempfile.mkdtemp(prefix="report-"))

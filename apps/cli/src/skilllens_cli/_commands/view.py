"""`skill-lens view`."""

import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from skilllens._internal import open_store
from skilllens_engine import stored_report
from skilllens_reporting import plain_text
from skilllens_store import Store, StoreError

from .._outputs import Outputs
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
    store: StoreFolder = None,
) -> None:
    with open_store(store) as opened:
        report = stored_report(opened, opened.run(run).id)
        path = (output or _default_folder(opened) / "report.html").absolute()
        try:
            Outputs(html_output=path).write(report, opened, full_output=False)
        except StoreError as error:
            tell(f"warning: the page has the results without their transcripts, since {error}")
            Outputs(html_output=path).write(report, None, full_output=False)
    show(plain_text(str(path)))
    if browser and is_live(sys.stdout):
        webbrowser.open(path.as_uri())


def _default_folder(store: Store) -> Path:
    return store.folder if store.is_scratch_space else Path(tempfile.mkdtemp(prefix="report-"))

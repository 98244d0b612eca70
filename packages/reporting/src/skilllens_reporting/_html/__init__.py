"""The report as one page that works offline."""

from collections.abc import Mapping, Sequence

from skilllens_records import Grade, Report, TrialId, VersionHistory

from .._excerpt import Rerun
from .._standing import standing
from .banner import banner
from .data import page_data
from .page import page
from .plain import plain_tables
from .trials import Captures, TrialViews

_SCRIPTS = (
    "dom",
    "folding",
    "address",
    "results",
    "notes",
    "cases",
    "search",
    "grid",
    "figures",
    "runners",
    "routing",
    "triggering",
    "study",
    "overview",
    "conversation",
    "checks",
    "trial",
    "grading",
    "main",
)


def render_html(
    report: Report,
    *,
    captures: Captures = lambda _: None,
    history: Sequence[VersionHistory] = (),
    rerun: Rerun = lambda *_: "",
    ungraded: bool = False,
    grades: Mapping[TrialId, Sequence[Grade]] | None = None,
    regrades: str = "",
) -> str:
    """`captures` gives a trial with its recording, `history` the stored versions of the skills, and `rerun` the
    command for a skill, case and runner. `ungraded` says that the run left a rubric out. `grades` are what people
    said of its trials. `regrades` is the run that this one scores again, whose notes it shares.
    """
    return page(
        title=f"skill-lens: {standing(report).title.lower()}, run {report.run_id}",
        subtitle=f"run {report.run_id}",
        banner=banner(report, ungraded),
        plain=plain_tables(report),
        data=page_data(report, TrialViews(captures, grades or {}), history, rerun, regrades),
        scripts=_SCRIPTS,
    )

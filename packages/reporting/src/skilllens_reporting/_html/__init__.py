"""The report as one page that works offline."""

from collections.abc import Callable, Mapping, Sequence

from skilllens_records import Measurement, Report

from .._standing import standing
from .data import page_data
from .page import page
from .trials import Captures

_SCRIPTS = (
    "dom.js",
    "results.js",
    "notes.js",
    "overview.js",
    "runners.js",
    "routing.js",
    "study.js",
    "grid.js",
    "trial.js",
    "grading.js",
    "main.js",
)


def render_html(
    report: Report,
    *,
    captures: Captures = lambda _: None,
    history: Mapping[str, Sequence[Measurement]] | None = None,
    rerun: Callable[[str, str, str], str] = lambda *_: "",
    ungraded: bool = False,
) -> str:
    """`captures` gives a trial with its recording, `history` each skill's pass rate by version, and `rerun` the
    command for a skill, case and runner. `ungraded` says that the run left a rubric out.
    """
    title = f"skill-lens: {standing(report).title.lower()}, run {report.run_id}"
    return page(title, page_data(report, captures, history or {}, rerun, ungraded), _SCRIPTS)

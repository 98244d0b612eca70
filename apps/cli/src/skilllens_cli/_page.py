"""The HTML report of a stored run."""

from msgspec.structs import replace

from skilllens_records import Measurement, Recording, Report, Trial, TrialId
from skilllens_reporting import render_html
from skilllens_scoring import measure
from skilllens_store import Store

from ._rerun import rerun_commands


def render_page(store: Store, report: Report) -> str:
    entries = store.trials(report.run_id)

    def captured(id: TrialId) -> tuple[Trial, Recording] | None:
        return (store.trial(entries[id].key), store.recording(entries[id].key)) if id in entries else None

    return render_html(
        report,
        captures=captured,
        history=_history(store, report),
        rerun=rerun_commands(store, report),
        ungraded=store.run(report.run_id).origin.ungraded,
    )


def _history(store: Store, report: Report) -> dict[str, list[Measurement]]:
    """Pass rates over all cases, for the skills that the store knows in several versions."""
    history = {}
    for name in (skill.skill_name for skill in report.skills):
        rates = measure(replace(each, case_name="") for each in store.observations(name))
        if len({rate.skill_version for rate in rates}) > 1:
            history[name] = rates
    return history

"""The HTML report of a stored run."""

from collections import defaultdict

from msgspec.structs import replace

from skilllens_records import Recording, Report, Trial, TrialId
from skilllens_reporting import render_html
from skilllens_scoring._internal import wilson
from skilllens_store import Store

from ._rerun import rerun_commands


def render_page(store: Store, report: Report) -> str:
    entries, origin = store.trials(report.run_id), store.run(report.run_id).origin

    def captured(id: TrialId) -> tuple[Trial, Recording] | None:
        return (store.trial(entries[id].key), store.recording(entries[id].key)) if id in entries else None

    # A grade belongs to a recording, so it follows the trial into a run that reuses or regrades it.
    grades = defaultdict(list)
    for grade, key, *_ in store.latest_grades():
        grades[key].append(grade)
    versions = store.version_histories(skill.skill_name for skill in report.skills)
    return render_html(
        report,
        captures=captured,
        history=[replace(each, interval=wilson(each.passes, each.trials)) for each in versions],
        rerun=rerun_commands(store, report),
        ungraded=origin.ungraded,
        grades={id: grades[entry.key] for id, entry in entries.items() if entry.key in grades},
        regrades=origin.options.get("regrades", ""),
    )

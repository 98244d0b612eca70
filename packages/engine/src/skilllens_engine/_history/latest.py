"""Where each case stands, over all the runs of a store."""

from collections.abc import Collection, Iterator

from skilllens_records import Report, StoredRun
from skilllens_store import Store


def measuring_runs(store: Store) -> Iterator[tuple[StoredRun, Report]]:
    """Oldest first, with reports that lack their outcomes. An imported shard counts as part of its joined run."""
    reports = store.reports()
    for run in reversed(store.runs()):
        report = reports.get(run.id)
        if report and run.origin.kind in ("run", "regrade") and not (report.shard and run.origin.imported):
            yield run, report


def last_failed(store: Store, runners: Collection[str]) -> set[tuple[str, str]]:
    """The skills and cases whose latest result on one of these runners needs attention."""
    latest = {
        (case.skill_name, case.case_name, case.runner): case.needs_attention
        for _, report in measuring_runs(store)
        for case in report.cases
        if case.runner in runners and case.status != "unfinished"
    }
    return {key[:2] for key, has_failed in latest.items() if has_failed}

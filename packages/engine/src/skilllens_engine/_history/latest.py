"""Where each case stands, over all the runs of a store."""

from collections.abc import Iterator

from skilllens_records import Report, StoredRun
from skilllens_schema import Config
from skilllens_store import Store

from .._planning.agents import agent_settings


def measuring_runs(store: Store) -> Iterator[tuple[StoredRun, Report]]:
    """Oldest first, with reports that lack their outcomes. An imported shard counts as part of its joined run."""
    reports, latest = store.reports(), ""
    for run in reversed(store.runs()):
        if not (report := reports.get(run.id)) or (report.shard and run.origin.imported):
            continue
        latest = run.id if run.origin.kind == "run" else latest
        # A regrade of an older run says nothing of today.
        if run.id == latest or (
            run.origin.kind == "regrade" and run.origin.options.get("regrades") == latest
        ):
            yield run, report


def last_failed(store: Store, config: Config) -> set[tuple[str, str]]:
    """The skills and cases whose latest result, on one of the config's runners with its model, needs attention."""
    wanted = {_agent(name, agent_settings(config, name).model) for name in config.runner_names}
    latest = {}
    for _, report in measuring_runs(store):
        agents = {each.runner: _agent(each.runner, each.model) for each in report.agents}
        for case in report.cases:
            if (agent := agents.get(case.runner)) in wanted and case.status != "unfinished":
                latest[case.skill_name, case.case_name, agent] = case.needs_attention
    return {key[:2] for key, has_failed in latest.items() if has_failed}


def _agent(runner: str, model: str) -> tuple[str, str]:
    """The same, whether or not other models ran beside it."""
    return runner.partition("@")[0], model

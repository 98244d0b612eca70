"""Stored runs: their reports, and scoring them again."""

from collections import defaultdict
from collections.abc import Collection

import msgspec
from msgspec.structs import asdict, replace

from skilllens_records import Entry, NotRun, Report, RunFacts, TrialId
from skilllens_schema import Config, Suite, UserError
from skilllens_scoring import build_report
from skilllens_store import Store

from ._fingerprint import task_of
from ._plan import Plan, plan
from ._selection import Selection
from ._spend import refuse_unpriced
from ._subjects import Subject

# Nobody knows what such a run had left to do, so no regrade of it is whole.
_NOT_ENDED = "it has not ended"


def stored_report(store: Store, run_id: str) -> Report:
    """The report of a run or, if it never ended, a partial one of what it had scored."""
    if report := store.report(run_id):
        return report
    outcomes = store.outcomes(run_id)
    compared = any(outcome.arm == "baseline" for outcome in outcomes)
    report = build_report(
        outcomes,
        RunFacts(run_id=run_id, partial=_NOT_ENDED),
        Config(baseline="previous" if compared else ""),
    )
    return replace(report, delta=report.delta and replace(report.delta, baseline_kind="of that run"))


def plan_regrade(
    store: Store,
    run_id: str,
    suite: Suite,
    config: Config,
    selection: Selection | None = None,
    flagged: Collection[str] = (),
) -> Plan:
    """Today's checks and judge over a run's recordings. Run it with `Keeping(reuse=True)` to keep the judge's answers."""
    stored, before = store.trials(run_id), stored_report(store, run_id)
    if not stored:
        raise UserError(f"run {run_id} recorded no trial")
    config = replace(
        config,
        default_runner=tuple(dict.fromkeys(id.runner for id in stored)),
        max_spend_usd=config.max_spend_usd if "max_spend_usd" in flagged else None,
    )
    suite = replace(
        suite, skills=tuple(each for each in suite.skills if each.skill.name not in before.unchanged_skills)
    )
    # Only the judge is paid, so a ceiling needs no price for the agent.
    unlimited = replace(config.without_baseline(), max_spend_usd=None)
    today = plan(suite, unlimited, selection, set(flagged) & {"repeat", "timeout_seconds"})
    if config.max_spend_usd is not None and today.judge:
        refuse_unpriced("judge", [today.judge])
    by_case: dict[TrialId, dict[TrialId, Entry]] = defaultdict(dict)
    for id, entry in stored.items():
        by_case[replace(id, arm="candidate", repeat_index=0)][id] = entry
    replays: dict[TrialId, Entry] = {}
    subjects, lost = [], []
    for subject in today.subjects:
        entries = by_case[subject.arms[0].id]
        if reason := _why_stale(store, subject, entries):
            lost.append(NotRun(**asdict(subject.arms[0].id), cause="changed", reason=reason))
        else:
            replays |= entries
        subjects.append(_as_stored(subject, entries))
    # What the run never got to is still missing.
    current = {subject.arms[0].id for subject in subjects} - {trial.id for trial in lost}
    lost += (
        trial
        for trial in before.not_run
        if trial.id not in stored and replace(trial.id, arm="candidate", repeat_index=0) in current
    )
    ended = before.partial != _NOT_ENDED and not (before.partial and lost)
    facts = replace(
        today.facts,
        not_run=tuple(lost),
        partial="" if ended else before.partial,
        baseline_notes=before.baseline_notes,
        products=before.products,
        unchanged_skills=before.unchanged_skills,
    )
    return replace(today, config=config, subjects=tuple(subjects), facts=facts, replays=replays)


def _why_stale(store: Store, subject: Subject, entries: dict[TrialId, Entry]) -> str:
    name = f"{subject.arms[0].id.skill_name} :: {subject.case.name} needs a rerun"
    if not entries:
        return f"{name}: the run has no recording of it"
    then, now = store.trial(next(iter(entries.values())).key), subject.arms[0]
    same = msgspec.to_builtins(task_of(then)) == msgspec.to_builtins(task_of(now))
    return "" if same else f"{name}: its prompts, tools, files or limits have changed"


def _as_stored(subject: Subject, entries: Collection[TrialId]) -> Subject:
    (candidate,) = subject.arms
    baseline = [replace(candidate, id=replace(candidate.id, arm="baseline"))] * any(
        id.arm == "baseline" for id in entries
    )
    return replace(
        subject, arms=(candidate, *baseline), repeat=1 + max((id.repeat_index for id in entries), default=0)
    )

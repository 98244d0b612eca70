"""Scoring a stored run again."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import asdict, replace

from skilllens_records import CANDIDATE, Entry, NotRun, Trial, TrialId, Variant
from skilllens_schema import Config, Suite, UserError
from skilllens_store import Store

from .._execution.spend import refuse_unpriced
from .._history.differences import setup_differences, task_differences
from .._history.outline import stored_report
from .._history.staleness import why_stale
from .._planning.plan import Plan, plan
from .._planning.selection import Selection
from .._planning.subjects import Subject
from .._planning.trust import Trust, trusted

_Entries = dict[TrialId, Entry]


def plan_regrade(
    store: Store,
    run_id: str,
    suite: Suite,
    config: Config,
    selection: Selection | None = None,
    flagged: Collection[str] = (),
    *,
    trust: Trust = None,
) -> Plan:
    """Today's checks and judge over a run's recordings. Run it with `Keeping(reuse=True)` to keep the judge's answers."""
    config = trusted(config, trust)
    stored, before = store.trials(run_id), stored_report(store, run_id)
    if not stored:
        raise UserError(f"run {run_id} recorded no trial")
    if (kind := store.run(run_id).origin.kind) in ("ablate", "optimize", "audit"):
        raise UserError(
            f"run {run_id} was made by `{kind}`; run that again with --reuse, or name another run"
        )
    runners = dict.fromkeys(id.runner for id in stored)
    config = replace(
        config,
        default_runner=tuple(runners),
        max_spend_usd=config.max_spend_usd if "max_spend_usd" in flagged else None,
    )
    suite = replace(
        suite, skills=tuple(each for each in suite.skills if each.skill.name not in before.left_to_others)
    )
    # Only the judge is paid, so a ceiling needs no price for the agent.
    unlimited = replace(config.without_baseline(), max_spend_usd=None)
    today = plan(suite, unlimited, selection, set(flagged) & {"repeat", "timeout_seconds"})
    if config.max_spend_usd is not None and today.judge:
        refuse_unpriced("judge", [today.judge])
    regrade = _Regrade(store, stored, before.not_run, suite)
    subjects = tuple(regrade.take(subject) for subject in today.subjects)
    # A run that never ended may have had more rounds to draw, which no list of unrun trials shows.
    is_partial = regrade.lost or before.stopped_by is None
    facts = replace(
        today.facts,
        not_run=tuple(regrade.lost),
        partial=before.partial if is_partial else "",
        notes=(*today.facts.notes, *regrade.notes()),
        baseline_notes=before.baseline_notes,
        products=before.products,
        unchanged_skills=before.unchanged_skills,
        suite_changes=before.suite_changes,
        shard=before.shard,
    )
    return replace(today, config=config, subjects=subjects, facts=facts, replays=regrade.replays)


class _Regrade:
    """Gives each of today's cases its recordings in a run, and collects what is missing or has changed."""

    def __init__(self, store: Store, stored: _Entries, not_run: Sequence[NotRun], suite: Suite) -> None:
        self.replays: _Entries = {}
        self.lost: list[NotRun] = []
        self._store = store
        self._stored: dict[TrialId, _Entries] = defaultdict(dict)
        for id, entry in stored.items():
            self._stored[_case_of(id)][id] = entry
        self._never_run: dict[TrialId, list[NotRun]] = defaultdict(list)
        for trial in not_run:
            if trial.id not in stored:
                self._never_run[_case_of(trial.id)].append(trial)
        self._changes: dict[str, dict[str, None]] = defaultdict(dict)
        self._too_few: dict[str, dict[str, None]] = defaultdict(dict)
        names = {(evals.skill.name, case.name) for evals in suite.skills for case in evals.cases}
        self._gone: dict[tuple[str, str, tuple[str, ...]], list[TrialId]] = defaultdict(list)
        """The cases that no eval file names now, by skill, runner and prompts."""
        for id in reversed(self._stored):
            if (id.skill_name, id.case_name) not in names:
                self._gone[id.skill_name, id.runner, self._trial_of(id).prompts].append(id)

    def take(self, subject: Subject) -> Subject:
        """The subject, with the arms and repetitions that the run had."""
        (now,) = subject.arms
        former = now.id if now.id in self._stored else self._former_id(now)
        if former is None:
            self._lose(now.id, "the run has no recording of it")
            return _with_shape(subject, ())
        entries = {
            replace(id, case_name=now.id.case_name): entry for id, entry in self._stored[former].items()
        }
        then = self._trial_of(former)
        if changes := task_differences(then, now):
            self._lose(now.id, f"these have changed: {'; '.join(changes)}")
            return _with_shape(subject, entries)
        for id, entry in entries.items():
            if reason := self._why_stale(entry, now):
                self._lose(id, reason)
            else:
                self.replays[id] = entry
        unrun = [replace(trial, case_name=now.id.case_name) for trial in self._never_run[former]]
        self.lost += unrun
        shaped = _with_shape(subject, [*entries, *(trial.id for trial in unrun)])
        if then.id.arm == "candidate":
            self._changes[now.id.skill_name] |= dict.fromkeys(setup_differences(then, now))
        if shaped.repeat < subject.repeat:
            self._too_few[now.id.skill_name][now.id.case_name] = None
        return shaped

    def notes(self) -> Iterator[str]:
        """What the trials are of, where a new run's would be of something else."""
        for skill, changes in self._changes.items():
            if changes:
                yield (
                    f"{skill}: the trials are of the skill and agent as they were in that run, and say nothing of "
                    f"what has changed since: {'; '.join(changes)}"
                )
        for skill, cases in self._too_few.items():
            yield f"{skill}: the run has fewer repetitions than `repeat` asks for now, of {_some(cases)}"
        if gone := dict.fromkeys(
            f"{id.skill_name} :: {id.case_name}" for ids in self._gone.values() for id in ids
        ):
            yield f"the run's trials of cases that are gone were not scored: {_some(gone)}"

    def _former_id(self, now: Trial) -> TrialId | None:
        """Of a case that was renamed."""
        like = self._gone.get((now.id.skill_name, now.id.runner, now.prompts), [])
        for position in reversed(range(len(like))):
            if not task_differences(self._trial_of(like[position]), now):
                return like.pop(position)
        return None

    def _trial_of(self, case: TrialId) -> Trial:
        """A candidate's, if the run got that far."""
        entries = self._stored[case]
        return self._store.trial(
            entries[max(entries, key=lambda id: id.arm == "candidate")].key, contents=False
        )

    def _why_stale(self, entry: Entry, now: Trial) -> str:
        if entry.errored:
            return ""
        then = self._store.trial(entry.key, contents=False)
        return why_stale(then, self._store.recording(entry.key, contents=False), now)

    def _lose(self, id: TrialId, reason: str) -> None:
        reason = f"{id.skill_name} :: {id.case_name} needs a rerun: {reason}"
        self.lost.append(NotRun(**asdict(id), cause="changed", reason=reason))


def _case_of(id: TrialId) -> TrialId:
    return TrialId(id.skill_name, id.case_name, id.runner)


def _with_shape(subject: Subject, ids: Collection[TrialId]) -> Subject:
    """Nothing is run, so each variant needs only its name."""
    names = sorted({id.arm for id in ids} - {CANDIDATE})
    shaped = subject.beside(*(Variant(name=name, skill=subject.candidate.skill) for name in names))
    return replace(shaped, repeat=1 + max((id.repeat_index for id in ids), default=0))


def _some(names: Collection[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(list(names)[:shown]) + more

"""A run's dealings with the store: what it recalls, and what it keeps."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import Entry, Origin, Outcome, Recording, Report, Trial, TrialId, Usage
from skilllens_runners import find_runner
from skilllens_store import Store
from skilllens_store._internal import Journal

from .._planning.plan import Plan
from .fingerprint import fingerprint, first_fingerprint, pair_keys, plan_key
from .forecast import Forecast, forecast
from .matches import Matches
from .outline import outline_of
from .reuse import Replays, choose
from .staleness import as_recorded_today

# Trials that cost nothing are committed in batches.
_FREE_BATCH = 2_000
_FREE_BATCH_BYTES = 20_000_000
_OTHER_PRICE = "the model's price has changed since this trial was stored; run it again to know its cost"
_UNKNOWN_ENDPOINT = (
    "stored by an earlier version, which did not note an endpoint that was set in the environment"
)


class Keeping(Struct, frozen=True, kw_only=True):
    """Where a run is kept, and what it may take from there."""

    store: Store
    origin: Origin = Origin()
    resume: bool = False
    """Finish the latest run of the same plan."""
    reuse: bool = False
    """Take any matching recording."""
    offline: bool = False
    """Reuse, and send no request."""


def open_journal(plan: Plan, keeping: Keeping, versions: Mapping[str, str], origin: Origin) -> Journal:
    """Of the run that is to be resumed, or else of a new one."""
    store, key = keeping.store, ""
    # A run that can draw no trial is not one to resume.
    if plan.replays is None and not keeping.offline:
        agents = [versions.get(runner.name, "") for runner in plan.runners] + [plan.study] * bool(plan.study)
        key = plan_key(plan.subjects, agents)
        if keeping.resume and (
            resumed := store.resume(key, plan_key(plan.subjects, agents, first_fingerprint))
        ):
            return resumed
    return store.begin(plan.facts.run_id, key, origin, outline_of(plan))


class Ledger:
    """One run's account with the store."""

    def __init__(
        self,
        keeping: Keeping,
        journal: Journal,
        versions: Mapping[str, str],
        *,
        spends: bool,
        is_resumed: bool,
    ) -> None:
        self.journal, self._is_resumed = journal, is_resumed
        self._keeping, self._store, self._versions, self._spends = keeping, keeping.store, versions, spends
        self._matches = Matches(self._store, versions)
        earlier = self._store.paid_for(journal.run_id)
        self.replays: Replays = {}
        # Each attempt at a trial carries what those before it cost, so the last one holds the sum.
        self._paid = {entry.id: entry.spend_usd for entry in earlier}
        self.agents_usd = sum(self._paid.values())
        """Paid by this run before it was resumed, as is `questions_usd`."""
        self.questions_usd = sum(
            entry.spend_usd for entry in self._store.paid_for(journal.run_id, questions=True)
        )
        self._keys: dict[TrialId, int] = {}
        self._judge_keys: dict[TrialId, list[int]] = defaultdict(list)

    def take_stock(self, plan: Plan) -> None:
        """Settle which trials need not run: those that a resumed run has, and those that may be reused."""
        if plan.study:
            return
        own = self._store.trials(self.journal.run_id)
        arms = {trial.id: trial for subject in plan.subjects for trial in subject.arms} if own else {}
        self.replays = {
            id: entry
            for id, entry in own.items()
            if (trial := arms.get(replace(id, repeat_index=0))) and self._matches.serves(entry, trial)
        }
        if plan.replays is not None:
            self._adopt(plan.replays)
        elif self._keeping.reuse or self._keeping.offline:
            self._adopt(choose(self._matches, plan.subjects, self.replays))

    def look_for(self, trials: Iterable[Trial]) -> None:
        """The same for the trials of a study, as they come up. Each takes only a recording of its own id."""
        reuses, run_id = self._keeping.reuse or self._keeping.offline, self.journal.run_id
        own = self._store.trials(run_id) if self._is_resumed else {}
        for trial in trials if reuses or self._is_resumed else ():
            entries = self._matches.attempts(trial).by_id.get(trial.id, ())
            usable = (
                each for each in entries if reuses or each.run_id == run_id or each == own.get(trial.id)
            )
            ours_first = sorted(usable, key=lambda each: each.run_id != run_id)
            if entry := next((each for each in ours_first if self._matches.serves(each, trial)), None):
                self.replays[trial.id] = entry

    def forecast(self, plan: Plan) -> Forecast:
        kept: Collection[TrialId] = self.replays
        if plan.study:
            own = (id for id, entry in self._store.trials(self.journal.run_id).items() if not entry.errored)
            counts = Counter(TrialId(id.skill_name, id.case_name, id.runner) for id in own)
            kept = [replace(id, repeat_index=index) for id, count in counts.items() for index in range(count)]
        return forecast(plan, self._store, kept, self.journal.run_id if self._is_resumed else "")

    def _adopt(self, replays: Replays) -> None:
        """Take recordings of other runs. They stay this run's even if it is interrupted before scoring them."""
        self.journal.adopt({id: entry.key for id, entry in replays.items()})
        self.replays |= replays

    def recall(self, trial: Trial) -> Recording | None:
        """A stored recording to use in place of running `trial`."""
        entry = self._stored_verdict(trial) if trial.role != "agent" else self.replays.get(trial.id)
        if entry is None:
            return None
        self._note(trial, entry.key)
        recording = as_recorded_today(trial, self._store.recording(entry.key))
        if trial.runner.endpoint and not recording.finish_checked:
            recording = replace(recording, notes=(*recording.notes, _UNKNOWN_ENDPOINT))
        if entry.run_id == self.journal.run_id:
            return recording
        then = self._store.trial(entry.key, contents=False).runner
        if then.model == trial.runner.model and then.price != trial.runner.price:
            recording = replace(
                recording, usage=replace(recording.usage, cost_usd=None, cost_note=_OTHER_PRICE)
            )
        return replace(
            recording, reused_from=entry.run_id, usage=Usage() if trial.role != "agent" else recording.usage
        )

    def with_cause_of_miss(self, trial: Trial, recording: Recording) -> Recording:
        """Offline, a trial that needs a request is errored. This adds why no stored one could serve."""
        if not (
            self._keeping.offline and recording.fault and find_runner(trial.runner.plugin).capabilities.spends
        ):
            return recording
        message = f"{recording.fault.message}; {self._matches.why_none(trial)}"
        return replace(recording, fault=replace(recording.fault, message=message))

    def with_waste(self, trial: Trial, recording: Recording) -> Recording:
        """`recording`, with what the attempts before it cost."""
        if trial.role != "agent" or not (wasted := self._paid.get(trial.id)):
            return recording
        return replace(
            recording, usage=replace(recording.usage, retry_cost_usd=recording.usage.retry_cost_usd + wasted)
        )

    def keep(self, trial: Trial, recording: Recording) -> None:
        version = self._versions.get(trial.runner.name, "")
        if recording.fault and trial.role == "agent":
            self._paid[trial.id] = recording.usage.known_usd
        self._note(trial, self.journal.record(trial, recording, fingerprint(trial), version))
        self._commit()

    def keep_outcome(self, outcome: Outcome, *, has_checks: bool) -> None:
        asked = self._judge_keys.pop(outcome.id, None)
        # Replayed, a reply that could not be read would error the trial for ever.
        if asked and any(score.errored for score in outcome.scores if score.evaluator == "judge"):
            self.journal.discard(asked)
        self.journal.score(
            outcome, self._keys.pop(outcome.id, None), graded=has_checks and not self._keeping.origin.ungraded
        )
        self._commit()

    def discard(self, question: Trial) -> None:
        """Keep every stored answer to this question from being used again."""
        self.journal.commit()
        entries = Matches(self._store, self._versions).attempts(question).entries
        self.journal.discard(each.key for each in entries if each.id.repeat_index == question.id.repeat_index)

    def finish(self, plan: Plan, report: Report) -> Report:
        """End the run. Each fresh verdict gains the earlier ones, since to rerun until green is a way to be fooled."""
        pairs = pair_keys(plan.subjects) if plan.replays is None else {}
        verdicts, concluded = [], {}
        for verdict in report.verdicts:
            if not verdict.reused and (pair := pairs.get((verdict.skill_name, verdict.runner))):
                verdict = replace(
                    verdict, earlier=tuple(self._store.verdicts(pair, apart_from=self.journal.run_id))
                )
                if verdict.verdict != "incomplete":
                    concluded[pair] = verdict.verdict
            verdicts.append(verdict)
        report = replace(report, verdicts=tuple(verdicts))
        self.journal.finish(report, concluded)
        return report

    def _commit(self) -> None:
        is_large = self.journal.pending >= _FREE_BATCH or self.journal.pending_bytes >= _FREE_BATCH_BYTES
        if self._spends or is_large:
            self.journal.commit()

    def _note(self, trial: Trial, key: int) -> None:
        if trial.role != "agent":
            self._judge_keys[trial.id].append(key)
        else:
            self._keys[trial.id] = key

    def _stored_verdict(self, question: Trial) -> Entry | None:
        """This run's own first, then one about the same trial, then any."""
        reuses = self._keeping.reuse or self._keeping.offline
        if not (reuses or self._keeping.resume):
            return None
        attempts, run_id = self._matches.attempts(question), self.journal.run_id
        about_it = attempts.by_id.get(question.id, [])
        own = (entry for entry in about_it if entry.run_id == run_id)
        alike = (
            entries for (_, index), entries in attempts.by_place.items() if index == question.id.repeat_index
        )
        others = (entry for entry in chain(about_it, *alike) if entry.run_id != run_id) if reuses else ()
        return next((entry for entry in chain(own, others) if self._matches.serves(entry, question)), None)

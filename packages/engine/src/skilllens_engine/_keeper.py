"""A run's dealings with the store: what it recalls, and what it keeps."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import Entry, Origin, Outcome, Recording, Trial, TrialId, Usage
from skilllens_store import Store
from skilllens_store._internal import Journal

from ._fingerprint import fingerprint
from ._reuse import Replays

# Trials that cost nothing are committed in batches.
_FREE_BATCH = 2_000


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


class Keeper:
    def __init__(
        self, keeping: Keeping, journal: Journal, versions: Mapping[str, str], *, spends: bool
    ) -> None:
        self.journal = journal
        self._keeping, self._store, self._versions, self._spends = keeping, keeping.store, versions, spends
        earlier = self._store.paid_for(journal.run_id)
        self.replays: Replays = {
            id: entry for id, entry in self._store.trials(journal.run_id).items() if not entry.errored
        }
        # Each attempt at a trial carries what those before it cost, so the last one holds the sum.
        self._paid = {entry.id: entry.spend_usd for entry in earlier}
        self.agents_usd = sum(self._paid.values())
        """Paid by this run before it was resumed, as is `judge_usd`."""
        self.judge_usd = sum(entry.spend_usd for entry in self._store.paid_for(journal.run_id, judge=True))
        self._keys: dict[TrialId, int] = {}
        self._judge_keys: dict[TrialId, list[int]] = defaultdict(list)

    def adopt(self, replays: Replays) -> None:
        """Take recordings of other runs. They stay this run's even if it is interrupted before scoring them."""
        self.journal.adopt({id: entry.key for id, entry in replays.items()})
        self.replays |= replays

    def recall(self, trial: Trial) -> Recording | None:
        """A stored recording to use in place of running `trial`."""
        entry = self._stored_verdict(trial) if trial.instructions else self.replays.get(trial.id)
        if entry is None:
            return None
        self._note(trial, entry.key)
        recording = self._store.recording(entry.key)
        if entry.run_id == self.journal.run_id:
            return recording
        return replace(
            recording, reused_from=entry.run_id, usage=Usage() if trial.instructions else recording.usage
        )

    def with_waste(self, trial: Trial, recording: Recording) -> Recording:
        """`recording`, with what the attempts before it cost."""
        if trial.instructions or not (wasted := self._paid.get(trial.id)):
            return recording
        return replace(
            recording, usage=replace(recording.usage, retry_cost_usd=recording.usage.retry_cost_usd + wasted)
        )

    def keep(self, trial: Trial, recording: Recording) -> None:
        version = self._versions.get(trial.runner.name, "")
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

    def _commit(self) -> None:
        if self._spends or self.journal.pending >= _FREE_BATCH:
            self.journal.commit()

    def _note(self, trial: Trial, key: int) -> None:
        if trial.instructions:
            self._judge_keys[trial.id].append(key)
        else:
            self._keys[trial.id] = key

    def _stored_verdict(self, question: Trial) -> Entry | None:
        keeping, version = self._keeping, self._versions.get(question.runner.name)
        if not (keeping.resume or keeping.reuse or keeping.offline):
            return None
        found = [
            e
            for e in self._store.matching(fingerprint(question), question.id.repeat_index)
            if version in (None, e.agent_version)
        ]
        own = [entry for entry in found if entry.run_id == self.journal.run_id and entry.id == question.id]
        others = (
            [entry for entry in found if entry.run_id != self.journal.run_id]
            if keeping.reuse or keeping.offline
            else []
        )
        return next(iter([*own, *(entry for entry in others if entry.id == question.id), *others]), None)

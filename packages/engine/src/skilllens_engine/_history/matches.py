"""Finding the stored recordings that can stand for a trial."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from skilllens_records import Entry, Limits, Trial, TrialId
from skilllens_store import Store

from .differences import setup_differences, task_differences
from .fingerprint import executables, fingerprint, first_fingerprint
from .staleness import why_stale


class Attempts:
    """The recordings under one fingerprint, newest first. Any number of like cases share them."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.by_id: dict[TrialId, list[Entry]] = defaultdict(list)
        self.by_place: dict[tuple[str, int], list[Entry]] = defaultdict(list)
        """By arm and repetition."""
        for entry in entries:
            self.by_id[entry.id].append(entry)
            self.by_place[entry.id.arm, entry.id.repeat_index].append(entry)


class Matches:
    """A store as it was when first asked. `versions` are those of the installed products, by runner."""

    def __init__(self, store: Store, versions: Mapping[str, str]) -> None:
        self.store, self._versions = store, versions
        self._attempts: dict[frozenset[bytes], Attempts] = {}
        self._filed: dict[bytes, list[Entry]] = {}

    def attempts(self, trial: Trial) -> Attempts:
        """All that are filed as this trial, in any repetition. `serves` says which of them will do."""
        found = {key: entries for key in self._fingerprints(trial) if (entries := self._filed_under(key))}
        if trial.runner.endpoint:
            found |= self._at_an_unknown_endpoint(trial)
        if (keys := frozenset(found)) not in self._attempts:
            pooled = (entry for entries in found.values() for entry in entries)
            self._attempts[keys] = Attempts(sorted(pooled, key=lambda entry: -entry.key))
        return self._attempts[keys]

    def serves(self, entry: Entry, trial: Trial) -> bool:
        """Whether one of a trial's attempts can be scored in its place."""
        return not entry.errored and not self._objection(entry, trial)

    def is_of(self, entry: Entry, trial: Trial) -> bool:
        """Whether an attempt had the trial's agent and skills, in what its fingerprint may not show."""
        then = self.store.trial(entry.key, contents=False)
        return self._is_same_agent(entry, trial) and _executables(then) == _executables(trial)

    def why_none(self, trial: Trial) -> str:
        """What keeps the nearest stored trial from serving."""
        if trial.role != "agent":
            return "the judge was not asked this: its settings, the rubric or the transcript differ"
        if not (nearest := self._latest.get(replace(trial.id, repeat_index=0))):
            return "no trial of this case, on this runner and in this arm, ended without an error"
        attempts = self.attempts(trial)
        own = [each for each in attempts.by_id.get(trial.id, ()) if not each.errored]
        if own and self.serves(own[0], trial):
            return "a comparison takes both arms from one run, and this trial is from another"
        then = self.store.trial((own or [nearest])[0].key, contents=False)
        if changes := [*task_differences(then, trial), *setup_differences(then, trial)]:
            return f"since it was stored, these have changed: {'; '.join(changes)}"
        if objection := self._objection((own or [nearest])[0], trial):
            return objection
        if nearest in attempts.by_id.get(nearest.id, ()):
            return f"repetition {trial.id.repeat_index + 1} is not stored"
        return "it was stored for another endpoint: give the --base-url, or variable, that it was run with"

    def _objection(self, entry: Entry, trial: Trial) -> str:
        then = self.store.trial(entry.key, contents=False)
        if not self._is_same_agent(entry, trial) or _executables(then) != _executables(trial):
            return "the product, or the mode of a skill's file, has changed"
        return why_stale(then, self.store.recording(entry.key, contents=False), trial)

    def _is_same_agent(self, entry: Entry, trial: Trial) -> bool:
        return self._versions.get(trial.runner.name) in (None, entry.agent_version)

    def _filed_under(self, key: bytes) -> list[Entry]:
        if key not in self._filed:
            self._filed[key] = self.store.attempts(key)
        return self._filed[key]

    def _fingerprints(self, trial: Trial) -> set[bytes]:
        """Under today's limits, and under those that the case had before, which it may never have met."""
        earlier = self._earlier_limits.get(None if trial.role != "agent" else _case_of(trial.id), set())
        tried = {
            replace(
                trial.limits,
                timeout_seconds=each.timeout_seconds,
                max_turns=each.max_turns,
                max_tokens=each.max_tokens,
            )
            for each in (trial.limits, *earlier)
        }
        trials = [replace(trial, limits=limits) for limits in tried]
        return {*map(fingerprint, trials), *map(first_fingerprint, trials)}

    def _at_an_unknown_endpoint(self, trial: Trial) -> dict[bytes, list[Entry]]:
        """The first versions did not see an endpoint in the environment, so their trials may be of this one."""
        found = {}
        for key in self._fingerprints(replace(trial, runner=replace(trial.runner, endpoint=""))):
            if (name := b"unknown " + key) not in self._filed:
                self._filed[name] = [
                    entry
                    for entry in self._filed_under(key)
                    if not self.store.recording(entry.key, contents=False).finish_checked
                ]
            if self._filed[name]:
                found[name] = self._filed[name]
        return found

    @cached_property
    def _earlier_limits(self) -> dict[TrialId | None, set[Limits]]:
        """By case, and under `None` the judge's."""
        found: dict[TrialId | None, set[Limits]] = defaultdict(set)
        for id, is_judge, limits in self.store.limits_used():
            found[None if is_judge else id].add(limits)
        return found

    @cached_property
    def _latest(self) -> dict[TrialId, Entry]:
        return self.store.latest()


def _case_of(id: TrialId) -> TrialId:
    return TrialId(id.skill_name, id.case_name, id.runner)


def _executables(trial: Trial) -> list[list[str]]:
    return [executables(skill) for skill in (trial.skill, *trial.rivals) if skill]

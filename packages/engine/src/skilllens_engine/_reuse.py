"""Choosing the stored recordings that a run will use in place of new trials."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from skilllens_records import Entry, Trial, TrialId
from skilllens_store import Store

from ._fingerprint import fingerprint
from ._subjects import Subject

Replays = dict[TrialId, Entry]


class Reuse:
    """No recording is chosen twice, so two repetitions or two like cases are never one answer copied."""

    def __init__(self, store: Store, versions: Mapping[str, str]) -> None:
        self._store, self._versions = store, versions

    def choose(self, subjects: Sequence[Subject], own: Replays) -> Replays:
        """The recordings for the trials that the run does not `own` already."""
        begun = {(id.skill_name, id.runner) for id in own}
        groups: dict[tuple[str, str], list[Subject]] = defaultdict(list)
        for subject in subjects:
            groups[subject.arms[0].id.skill_name, subject.arms[0].id.runner].append(subject)
        chosen: Replays = {}
        for key, group in groups.items():
            pairs = [subject for subject in group if len(subject.arms) > 1]
            if pairs and key not in begun:
                chosen |= self._whole_comparison(pairs)
            alone = [
                job.trial for each in group if len(each.arms) == 1 for job in each.jobs(range(each.repeat))
            ]
            chosen |= _assign({trial.id: self._matches(trial) for trial in alone if trial.id not in own})
        return chosen

    def _whole_comparison(self, subjects: Sequence[Subject]) -> Replays:
        """Both arms from one run, or nothing: one lucky stored baseline would bias every later verdict."""
        needed = {
            job.trial.id: self._matches(job.trial)
            for each in subjects
            for job in each.jobs(range(each.repeat))
        }
        for run_id in dict.fromkeys(entry.run_id for entry in next(iter(needed.values()))):
            chosen = _assign(
                {id: [each for each in found if each.run_id == run_id] for id, found in needed.items()}
            )
            if len(chosen) == len(needed):
                return chosen | dict(
                    pair for subject in subjects for pair in self._later_rounds(subject, chosen)
                )
        return {}

    def _later_rounds(self, subject: Subject, chosen: Replays) -> Iterator[tuple[TrialId, Entry]]:
        """The further repetitions that an adaptive run drew, for as long as both arms have one."""
        index, source = subject.repeat, chosen[subject.arms[0].id]
        while subject.adaptive:
            trials = [job.trial for job in subject.jobs(range(index, index + 1))]
            found = [
                (trial.id, entry)
                for trial in trials
                for entry in self._matches(trial)[::-1]
                if entry.run_id == source.run_id
                and entry.id == replace(trial.id, case_name=source.id.case_name)
            ]
            if len(dict(found)) < len(trials):
                return
            yield from found
            index += 1

    def _matches(self, trial: Trial) -> list[Entry]:
        version = self._versions.get(trial.id.runner)
        found = self._store.matching(fingerprint(trial), trial.id.repeat_index)
        return [
            entry
            for entry in found
            if entry.id.arm == trial.id.arm and version in (None, entry.agent_version)
        ]


def _assign(candidates: Mapping[TrialId, list[Entry]]) -> Replays:
    """A case gets its own recording first. One that was renamed gets what is left."""
    chosen = {
        id: entry
        for id, found in candidates.items()
        if (entry := next((e for e in found if e.id == id), None))
    }
    taken = {entry.key for entry in chosen.values()}
    for id, found in candidates.items():
        if id not in chosen and (entry := next((each for each in found if each.key not in taken), None)):
            chosen[id] = entry
            taken.add(entry.key)
    return chosen

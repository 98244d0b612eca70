"""Choosing the stored recordings that a run will use in place of new trials.

No recording is chosen twice, so two repetitions or two like cases are never one answer copied.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from skilllens_records import Entry, Trial, TrialId

from .._planning.subjects import Subject
from .matches import Attempts, Matches

Replays = dict[TrialId, Entry]
_Case = dict[tuple[str, int], Entry]
"""What one run had of one case, by arm and repetition."""
_Kind = tuple[Attempts, ...]
"""The attempts at each arm. Like cases are of one kind."""
_Run = dict[_Kind, dict[str, _Case]]
"""What one run had of a comparison, by kind and name of case."""


def choose(matches: Matches, subjects: Sequence[Subject], own: Replays) -> Replays:
    """The recordings for the trials that the run does not `own` already."""
    begun = {(id.skill_name, id.runner) for id in own}
    comparisons: dict[tuple[str, str], list[Subject]] = defaultdict(list)
    alone: list[Subject] = []
    for subject in subjects:
        id = subject.candidate.id
        if not subject.is_compared:
            alone.append(subject)
        elif (id.skill_name, id.runner) not in begun:
            comparisons[id.skill_name, id.runner].append(subject)
    chosen: Replays = {}
    for group in comparisons.values():
        chosen |= _for_comparison(matches, group)
    return chosen | _for_single_arms(matches, alone, own | chosen)


def _for_single_arms(matches: Matches, subjects: Sequence[Subject], settled: Replays) -> Replays:
    """A case gets its own recording first. One that was renamed gets what is left."""
    wanted = [
        (job.trial, attempts)
        for subject in subjects
        for attempts in [matches.attempts(subject.candidate)]
        for job in subject.jobs(range(subject.most_alone))
        if attempts.entries and job.trial.id not in settled
    ]
    chosen: Replays = {}
    taken = {entry.key for entry in settled.values()}

    def take(trial: Trial, entries: Iterator[Entry]) -> None:
        if entry := next(
            (each for each in entries if each.key not in taken and matches.serves(each, trial)), None
        ):
            chosen[trial.id] = entry
            taken.add(entry.key)

    for trial, attempts in wanted:
        take(trial, iter(attempts.by_id.get(trial.id, ())))
    # Like cases share one pass over what is left.
    left: dict[tuple[Attempts, int], Iterator[Entry]] = {}
    for trial, attempts in wanted:
        if trial.id not in chosen:
            index = trial.id.repeat_index
            take(
                trial,
                left.setdefault((attempts, index), iter(attempts.by_place.get((trial.id.arm, index), ()))),
            )
    return chosen


def _for_comparison(matches: Matches, subjects: Sequence[Subject]) -> Replays:
    """What one earlier run had of this comparison: one lucky stored baseline would bias every later verdict.

    It is the run that leaves least to pay for. Among equals it is the one that drew last, and then the one that drew
    most, so that no later round is dropped.
    """
    kinds = [tuple(map(matches.attempts, subject.arms)) for subject in subjects]
    runs = _comparing_runs(matches, subjects[0], set(kinds))
    first_round = {job.trial.id for each in subjects for job in each.jobs(range(each.repeat))}

    def merit(offer: Sequence[tuple[Trial, Entry]]) -> tuple[int, int, int]:
        newest = max((entry.key for _, entry in offer), default=0)
        return sum(trial.id in first_round for trial, _ in offer), newest, len(offer)

    best: list[tuple[Trial, Entry]] = []
    # Reading a recording is slow, so a run is checked only while it could still be the best.
    for offer in sorted((list(_offer(run, subjects, kinds)) for run in runs), key=merit, reverse=True):
        if merit(offer) <= merit(best):
            break
        best = max(
            best, [(trial, entry) for trial, entry in offer if matches.serves(entry, trial)], key=merit
        )
    return {trial.id: entry for trial, entry in best}


def _comparing_runs(matches: Matches, subject: Subject, kinds: Collection[_Kind]) -> list[_Run]:
    """The runs that tried both of the subject's skills, with the trials that they paid for and those they reused."""
    known = {
        entry.key: (kind, trial, entry)
        for kind in kinds
        for trial, attempts in zip(subject.arms, kind, strict=True)
        for entry in attempts.entries
        if entry.id.arm == trial.id.arm
    }
    oldest = {trial.id.arm: key for key, (_, trial, _) in sorted(known.items(), reverse=True)}
    if len(oldest) < len(subject.arms):
        return []
    paid = [(entry.run_id, entry.id, key) for key, (_, _, entry) in sorted(known.items())]
    reused = matches.store.uses(subject.skill_name, since=max(oldest.values()))
    runs: dict[str, _Run] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    arms_tried: dict[str, dict[str, bool]] = defaultdict(dict)
    for run_id, id, key in (*paid, *reused):
        if key not in known:
            continue
        kind, trial, entry = known[key]
        if id.arm not in arms_tried[run_id]:
            arms_tried[run_id][id.arm] = matches.is_of(entry, trial)
        if not entry.errored:
            runs[run_id][kind][id.case_name][id.arm, id.repeat_index] = entry
    return [run for run_id, run in runs.items() if sum(arms_tried[run_id].values()) == len(subject.arms)]


def _offer(run: _Run, subjects: Sequence[Subject], kinds: Sequence[_Kind]) -> Iterator[tuple[Trial, Entry]]:
    """Each case takes the run's case of its name or else, if it was renamed, a like one that is left."""
    spare = {kind: dict(reversed(cases.items())) for kind, cases in run.items()}
    named = [
        spare.get(kind, {}).pop(each.case.name, None) for each, kind in zip(subjects, kinds, strict=True)
    ]
    for subject, kind, case in zip(subjects, kinds, named, strict=True):
        if case is None and spare.get(kind):
            _, case = spare[kind].popitem()
        arms = {trial.id.arm: trial for trial in subject.arms}
        for (arm, index), entry in (case or {}).items():
            if subject.adaptive or index < subject.repeat:
                yield replace(arms[arm], id=replace(arms[arm].id, repeat_index=index)), entry

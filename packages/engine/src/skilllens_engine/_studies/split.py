"""Dealing a skill's cases out, once, to the jobs that they have in a search."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from skilllens_schema import UserError
from skilllens_schema._internal import counted

from .._planning.subjects import Subject

_FEWEST_IN_EACH = 3


class Split(NamedTuple):
    learn: list[Subject]
    """The proposer sees how these fail."""
    choose: list[Subject]
    untouched: list[Subject]


def split(subjects: Sequence[Subject], seed: int, *, has_proposer: bool, advice: str) -> Split:
    """Each kind of case is spread evenly, and cases with one task stay together. Raises `UserError` if there are too few."""
    by_task = defaultdict(list)
    for subject in subjects:
        by_task[" ".join(" ".join(subject.case.prompts).casefold().split())].append(subject)
    found = Split([], [], [])
    hands = [found.untouched, found.choose, *([found.learn] if has_proposer else [])]
    if len(by_task) < (needed := _FEWEST_IN_EACH * len(hands)):
        raise UserError(
            f"{counted(len(by_task), 'task is', 'different tasks are')} too few: some must stay untouched "
            f"to measure the gain on, and it takes {needed}; {advice}"
        )

    def place(task: str) -> tuple[str, bytes]:
        case = by_task[task][0].case
        kind = (case.trajectory and case.trajectory.skill_triggered, case.mode, sorted(case.tags))
        return repr(kind), hashlib.sha256(f"{seed} {task}".encode(errors="replace")).digest()

    for task, hand in zip(sorted(by_task, key=place), itertools.cycle(hands)):
        hand += by_task[task]
    return found

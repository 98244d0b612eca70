"""The intervals of `audit judge`, on a simulated judge whose errors are known."""

import random
from statistics import fmean

from skilllens_records import Confusion
from skilllens_scoring._internal import judge_figures

RUNS, UNLABELLED = 2_000, 200
# Labels, the true pass rate, and how often the judge passes a good reply and a bad one.
JUDGES = [(40, 0.5, 0.9, 0.2), (100, 0.7, 0.95, 0.3), (400, 0.4, 0.85, 0.1)]


def line(judge):
    labels, rate, of_good, of_bad = judge
    dice, judged = random.Random(repr(judge)), rate * of_good + (1 - rate) * of_bad
    cells = (rate * of_good, rate * (1 - of_good), (1 - rate) * of_bad, (1 - rate) * (1 - of_bad))
    agreement, by_chance = cells[0] + cells[3], rate * judged + (1 - rate) * (1 - judged)
    truths = {
        "agreement": agreement,
        "kappa": (agreement - by_chance) / (1 - by_chance),
        "false_pass_rate": of_bad,
        "false_fail_rate": 1 - of_good,
        "corrected_pass_rate": rate,
    }
    found = []
    for _ in range(RUNS):
        drawn, passed = (
            dice.choices(range(4), cells, k=labels),
            sum(dice.random() < judged for _ in range(UNLABELLED)),
        )
        found.append(judge_figures("", Confusion(*map(drawn.count, range(4))), passed, UNLABELLED))
    covered = [
        fmean(each.low <= truth <= each.high for figures in found if (each := getattr(figures, name)))
        for name, truth in truths.items()
    ]
    about = f"{labels} labels; it passes {of_good:.0%} of good replies and {of_bad:.0%} of bad"
    return f"| {about} | {' | '.join(f'{each:.1%}' for each in covered)} | {'met' if min(covered) >= 0.94 else 'MISSED'} |"


HEADINGS = [
    "| Judge | Agreement | Kappa | False passes | False fails | Corrected pass rate | At least 94% |",
    "| --- " * 7 + "|",
]

"""Print the table, and exit 1 if a target is missed."""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, product
from statistics import fmean

from . import judges, studies
from .simulation import CASES, Scenario, simulate
from .two_runs import false_alarms

RUNS = {1: 2_000, 20: 400}
PAIRS = 500
STEADY = (0.8,) * CASES
CHANGES = {
    "Every case from 0.8 to 0.5": (STEADY, (0.5,) * CASES, {1: 0.93, 20: 0.90}),
    "One case from 1 to 0, nine at 0.8": ((1.0, *STEADY[1:]), (0.0, *STEADY[1:]), {1: 0.95, 20: 0.95}),
}


def most_trials(scenario):
    """A skill's, on average."""
    if scenario.before == scenario.after:
        return 75 if scenario.before[0] >= 0.8 else 110
    return 90 if scenario.skills == 1 else 170


def rows():
    """Each truth with its scenario, and the least share of runs that must catch it."""
    for repeat, skills, rate in product((3, "auto"), RUNS, (0.5, 0.8, 0.95)):
        yield f"No change, at {rate}", Scenario(skills, repeat, (rate,) * CASES, (rate,) * CASES), None
    for setting, skills in (("rivals", 20), ("three models", 1)):
        yield f"No change, at 0.8, with {setting}", Scenario(skills, "auto", STEADY, STEADY, setting), None
    for (truth, (before, after, power)), skills in product(CHANGES.items(), RUNS):
        yield truth, Scenario(skills, "auto", before, after), power[skills]


def line(row):
    truth, scenario, power = row
    results = simulate(scenario, RUNS[scenario.skills])
    alarms = fmean(result.caught if power else result.gate_failed for result in results)
    trials, coverage = (
        fmean(getattr(result, name) for result in results) for name in ("trials_per_skill", "covered")
    )
    met = (
        coverage >= 0.94
        and trials <= most_trials(scenario)
        and (alarms >= power if power else alarms <= 0.05)
    )
    target = f"at least {power:.0%}" if power else "at most 5%"
    cells = (
        truth,
        scenario.skills,
        scenario.repeat,
        len(results),
        f"{alarms:.1%}",
        target,
        f"{trials:.0f}",
        f"{coverage:.1%}",
        "met" if met else "MISSED",
    )
    return f"| {' | '.join(map(str, cells))} |"


def no_gain_line(setting):
    repeat, without = setting
    results = simulate(Scenario(1, repeat, (without,) * CASES, (without + 0.2,) * CASES), RUNS[1])
    claim = f"The skill adds 20 points to {without}, repeats {repeat}: “does as well without”"
    return short_line(claim, RUNS[1], fmean(result.no_gain for result in results))


def two_runs_line(rate):
    return short_line(f"No change, at {rate}: `runs compare` fails", PAIRS, false_alarms(rate, PAIRS))


def short_line(claim, runs, share):
    return f"| {claim} | {runs} | {share:.1%} | at most 5% | {'met' if share <= 0.05 else 'MISSED'} |"


if __name__ == "__main__":
    print(
        "| Truth | Skills | Repeats | Runs | Says worse | Target | Trials a skill | Interval covers | Result |"
    )
    print("| --- " * 9 + "|")
    with ProcessPoolExecutor() as pool:
        lines = list(pool.map(line, rows()))
        lines += ["", "| Truth, and what is said | Runs | Share | Target | Result |", "| --- " * 5 + "|"]
        lines += pool.map(no_gain_line, product((1, 3, "auto"), (0.4, 0.8)))
        lines += pool.map(two_runs_line, (0.5, 0.8))
        lines += ["", "| Truth | Measured | Share | Target | Runs | Trials | Result |", "| --- " * 7 + "|"]
        lines += chain.from_iterable(pool.map(studies.lines, studies.STUDIES))
        lines += ["", *judges.HEADINGS, *pool.map(judges.line, judges.JUDGES)]
    print("\n".join(lines))
    sys.exit(any("MISSED" in each for each in lines))

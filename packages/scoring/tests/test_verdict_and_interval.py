"""A verdict and its interval never contradict each other."""

import random
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from skilllens_records import Outcome, RunFacts
from skilllens_schema import Config
from skilllens_scoring import build_report

RATES = [0, 0.2, 0.5, 0.8, 1]


def verdicts_of(rates, repeat, skills, dice):
    """`rates` has each case's chance of passing, in the candidate and in the baseline."""
    outcomes = [
        Outcome(
            skill_name=f"s{skill}",
            case_name=f"c{case}",
            runner="r",
            arm=arm,
            repeat_index=index,
            status="errored" if dice.random() < 0.01 else "passed" if dice.random() < rate else "failed",
        )
        for skill in range(skills)
        for case, pair in enumerate(rates)
        for arm, rate in zip(("candidate", "baseline"), pair, strict=True)
        for index in range(12 if repeat == "auto" else repeat)
    ]
    return build_report(outcomes, RunFacts(run_id="r"), Config(baseline="none", repeat=repeat)).verdicts


def check(verdict):
    if verdict.verdict not in ("better", "worse"):
        assert verdict.reason or verdict.low <= 0 <= verdict.high
    elif verdict.interval is None:
        assert verdict.reason
    else:
        sign = 1 if verdict.verdict == "better" else -1
        assert sign * verdict.delta > 0 and sign * verdict.low >= 0 and sign * verdict.high >= 0
        assert verdict.low < verdict.high


@given(
    st.lists(st.tuples(st.sampled_from(RATES), st.sampled_from(RATES)), min_size=1, max_size=8),
    st.sampled_from([1, 2, 3, 6, "auto"]),
    st.integers(1, 3),
    st.integers(),
)
def test_they_agree_or_a_reason_is_given(rates, repeat, skills, seed):
    for verdict in verdicts_of(rates, repeat, skills, random.Random(seed)):
        check(verdict)


def test_they_agree_near_the_line_where_each_way_of_differing_occurs():
    dice, met = random.Random(0), Counter()
    for rates, repeat in [([(0.5, 0.8)] * 8, 3), ([(0, 1), *[(0.5, 0.5)] * 6], "auto")]:
        for verdict in (each for skills in (1, 5) * 25 for each in verdicts_of(rates, repeat, skills, dice)):
            check(verdict)
            met["ends at zero"] += verdict.verdict == "worse" and verdict.high == 0
            met["one case decided"] += verdict.interval == "deciding case"
            met["doubt explained"] += verdict.verdict == "inconclusive" and bool(verdict.reason)
    assert all(met.values()), met

"""The test, the intervals and the verdict."""

from fractions import Fraction
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skilllens_records import Outcome, RunFacts
from skilllens_schema import Config
from skilllens_scoring import build_report
from skilllens_scoring._stats import intervals as _intervals
from skilllens_scoring._stats.permutation import tails

STATUS = {"p": "passed", "f": "failed", "e": "errored"}
MIRROR = {"better": "worse", "worse": "better"}


def outcomes(cases, skill="s", **fields):
    """`cases` holds a pair of words for each case: the candidate's results and the baseline's."""
    return [
        Outcome(
            skill_name=skill,
            case_name=f"c{n}",
            runner="r",
            arm=arm,
            repeat_index=index,
            status=STATUS[letter],
            **fields,
        )
        for n, pair in enumerate(cases)
        for arm, letters in zip(("candidate", "baseline"), pair, strict=True)
        for index, letter in enumerate(letters)
    ]


def report(found, **config):
    return build_report(
        found, RunFacts(run_id="run"), Config(baseline="none", fail_on_regression=True, **config)
    )


def verdict(cases, **config):
    return report(outcomes(cases), **config).verdicts[0]


def of_three(passes):
    return "p" * passes + "f" * (3 - passes)


def test_a_worked_example():
    pairs = list(zip([3, 2, 3, 3, 1], [0, 1, 3, 2, 0], strict=True))
    found = verdict([(of_three(ours), of_three(theirs)) for ours, theirs in pairs])
    arms = [tuple([1.0] * n + [0.0] * (3 - n) for n in pair) for pair in pairs]

    assert (found.verdict, found.delta, found.p_value) == ("better", 0.4, 0.013125)
    assert (found.low, found.high) == pytest.approx((0.071, 0.635), abs=5e-4)
    assert _intervals.for_similar_cases(arms) == pytest.approx((-0.342, 0.913), abs=5e-4)


credits = st.lists(st.sampled_from([0.0, 0.3, 0.85, 1.0]), min_size=1, max_size=3)


@given(st.lists(st.tuples(credits, credits), min_size=1, max_size=3))
def test_the_tails_are_those_of_enumeration(cases):
    sums = [
        round(sum(map(sum, choice)), 6)
        for choice in product(*(combinations(a + b, len(a)) for a, b in cases))
    ]
    seen = round(sum(sum(ours) for ours, _ in cases), 6)
    assert tails(cases) == (
        Fraction(sum(s <= seen for s in sums), len(sums)),
        Fraction(sum(s >= seen for s in sums), len(sums)),
    )


def test_a_huge_suite_gets_the_normal_approximation():
    # A sign test of 2,050 against 1,950, whose exact tail is 0.0587.
    assert float(tails([([1.0], [0.0])] * 2050 + [([0.0], [1.0])] * 1950).better) == pytest.approx(
        0.0587, abs=2e-4
    )


def arm(length):
    return st.sampled_from(["p", "f", "pppf", "pfff", "ppppfffe"]).flatmap(
        lambda letters: st.text(letters, min_size=length, max_size=length)
    )


@st.composite
def comparisons(draw):
    repeat = draw(st.sampled_from([1, 3, "auto"]))
    results = arm(12 if repeat == "auto" else repeat)
    return draw(st.lists(st.tuples(results, results), min_size=1, max_size=8)), repeat


@given(comparisons())
def test_swapping_the_arms_mirrors_the_verdict(comparison):
    cases, repeat = comparison
    one, other = verdict(cases, repeat=repeat), verdict([pair[::-1] for pair in cases], repeat=repeat)

    if repeat == "auto":
        # It follows a drop up further than a gain, so only one of the two may conclude.
        assert one.verdict != other.verdict or one.verdict not in MIRROR
        return
    assert other.verdict == MIRROR.get(one.verdict, one.verdict)
    assert other.p_value == one.p_value
    if one.delta is not None:
        assert (other.delta, other.low, other.high) == pytest.approx((-one.delta, -one.high, -one.low))


@given(comparisons(), st.randoms())
def test_the_order_of_outcomes_does_not_matter(comparison, random):
    cases, repeat = comparison
    found = outcomes(cases) + outcomes(cases[::-1], skill="t")
    assert (
        report(random.sample(found, len(found)), repeat=repeat).verdicts
        == report(found, repeat=repeat).verdicts
    )


def test_four_wins_and_a_tie_or_one_lucky_run_are_inconclusive_with_advice():
    assert verdict([("p", "f")] * 4 + [("p", "p")]).verdict == "inconclusive"
    lucky = verdict([("pf", "pf"), ("pp", "pf"), ("pp", "pp")])
    assert (lucky.verdict, lucky.repeats_to_decide > 2) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("cases", "expected", "code"),
    [
        ([("eee", "ppp")] * 5, "incomplete", 3),
        ([("p", "e")], "incomplete", 3),
        ([("ffe", "ppp")] * 5, "worse", 1),
        ([("ppp", "ppe")] + [("ppp", "ppp")] * 4, "inconclusive", 0),
    ],
)
def test_errors_withhold_a_verdict_only_if_they_could_have_flipped_it(cases, expected, code):
    found = report(outcomes(cases), infra_exit_code=3)
    assert (found.verdicts[0].verdict, found.gate.exit_code) == (expected, code)


def test_the_five_percent_is_split_over_the_skills():
    cases = [("f", "p")] * 5
    assert verdict(cases).verdict == "worse"
    assert {each.verdict for each in report(outcomes(cases) + outcomes(cases, skill="t")).verdicts} == {
        "inconclusive"
    }


def test_a_bar_that_the_user_set_still_holds():
    found = outcomes([("pf", "pf")])
    assert (report(found).gate.passed, report(found, min_pass_rate=1).gate.passed) == (True, False)


def test_pass_at_k_and_pass_hat_k():
    (found,) = report(outcomes([("ppf", ""), ("pp", ""), ("ff", "")])).reliability
    assert (found.k, found.pass_at_k, found.pass_hat_k) == pytest.approx((2, 2 / 3, (1 / 3 + 1) / 3))


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"per_skill_min_delta": -0.5}, None),
        ({"per_skill_min_delta": {"s": -0.4}}, "delta -50% is below"),
        ({"max_token_increase": 0.2}, None),
        ({"max_token_increase": 0.19}, "+20.0%"),
        ({"max_cost_increase": 1}, "not evaluated"),
    ],
)
def test_limits_on_a_change_gate_as_they_read(config, reason):
    found = outcomes([("pf", "")], tokens=120, cost_usd=None) + outcomes([("", "pp")], tokens=100)
    reasons = report(found, **config).gate.reasons
    assert [reason in each for each in reasons] == ([True] if reason else [])


MENDED, BROKEN, STEADY = ("p" * 12, "f" * 12), ("f" * 12, "p" * 12), ("p" * 12, "p" * 12)


def test_one_mended_case_does_not_hide_a_fall_in_the_others():
    assert verdict([MENDED] + [("pff" * 4, "p" * 12)] * 9, repeat="auto").verdict == "worse"


@pytest.mark.parametrize(("mended", "expected"), [(1, "inconclusive"), (8, "better")])
def test_a_broken_case_fails_the_gate_whatever_was_mended(mended, expected):
    found = report(outcomes([BROKEN, STEADY] + [MENDED] * mended), repeat="auto")
    assert (found.verdicts[0].verdict, found.verdicts[0].broken_cases, found.gate.exit_code) == (
        expected,
        ("c0",),
        1,
    )


def test_a_large_suite_shows_a_small_drop():
    falling, rising = ("fppp" * 3, "p" * 12), ("p" * 12, "fppp" * 3)
    cases = [falling] * 80 + [rising] * 45 + [STEADY] * 75
    assert verdict(cases, repeat="auto").verdict == "worse"


@pytest.mark.parametrize("most", [3, 5, 12])
def test_one_broken_case_is_found_under_any_cap(most):
    cases = [tuple(arm[:most] for arm in each) for each in [BROKEN] + [STEADY] * 9]
    assert verdict(cases, repeat="auto", max_repeat=most).verdict == "worse"

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skilllens_records import BaselineNote, Check, NotRun, Outcome, RunFacts, Score
from skilllens_schema import Config
from skilllens_scoring import build_report

STATUS = {"p": "passed", "f": "failed", "e": "errored"}


def trials(candidate, baseline="", skill="s", case="c", runner="r", **fields):
    """One outcome for each letter: passed, failed or errored."""
    names = {"skill_name": skill, "case_name": case, "runner": runner}
    return [
        Outcome(**names, arm=arm, repeat_index=index, status=STATUS[letter], **fields)
        for arm, letters in (("candidate", candidate), ("baseline", baseline))
        for index, letter in enumerate(letters)
    ]


def unrun(cause, reason="", case="c"):
    return NotRun(skill_name="s", case_name=case, runner="r", cause=cause, reason=reason)


def report(outcomes, facts=None, **config):
    return build_report(outcomes, RunFacts(run_id="run", **facts or {}), Config(**config))


def compared(outcomes, facts=None, **config):
    return report(outcomes, facts, baseline="none", min_pass_rate=0, **config)


def test_the_gate_reads_the_candidate_and_totals_read_both_arms():
    result = report(trials("pp", "fe", tokens=5, cost_usd=0.25), baseline="none")
    assert (result.gate.passed, result.gate.exit_code, result.gate.reasons) == (True, 0, ())
    summary = result.summary
    assert (summary.total, summary.baseline_errored) == (2, 1)
    assert (summary.total_tokens, summary.total_cost_usd) == (20, 1)


def test_errors_count_against_the_pass_rate_but_not_the_measured_one():
    result = report(trials("ppffff") + trials("ee", case="d"))
    assert (result.summary.pass_rate, result.summary.measured_pass_rate) == (0.25, 1 / 3)
    assert [(c.status, c.runs, c.passed) for c in result.cases] == [("failed", 6, 2), ("errored", 2, 0)]


def test_every_reason_is_given_and_those_that_no_outcome_shows_are_marked():
    gate = report(trials("pfe"), per_skill_min={"s": 0.5, "typo": 0}).gate
    assert gate.reasons == (
        "pass rate 33% is below the required 100%",
        "1 trial errored",
        "skill 's' pass rate 33% is below the required 50%",
        "skill 'typo' must reach 0% but produced no results",
    )
    assert (gate.exit_code, gate.untested_reasons) == (1, gate.reasons[3:])


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        ({}, "no skills were found"),
        ({"skipped_skills": ("a",)}, "no eval cases for a"),
        ({"tag_filtered_skills": ("a",)}, "--tag"),
        ({"case_filtered_skills": ("a",)}, "--case"),
    ],
)
def test_a_run_of_nothing_fails_and_says_why(facts, why):
    (reason,) = report([], facts, min_pass_rate=0).gate.untested_reasons
    assert why in reason


def test_errors_may_be_tolerated():
    assert report(trials("pe"), min_pass_rate=0.5, fail_on_error=False).gate.passed


def test_a_near_miss_is_not_rounded_into_the_bar():
    assert report(trials("p" * 999 + "f")).gate.reasons == ("pass rate 99.9% is below the required 100%",)


@given(st.integers(0, 100), st.integers(0, 100), st.integers(-1, 1))
def test_rates_compare_exactly(candidate, baseline, excess):
    outcomes = trials(("p" * candidate).ljust(100, "f"), ("p" * baseline).ljust(100, "f"))
    assert compared(outcomes, min_delta=(candidate - baseline + excess) / 100).gate.passed == (excess <= 0)
    assert report(outcomes, min_pass_rate=(candidate + excess) / 100).gate.passed == (excess <= 0)


def test_a_fatal_fault_is_given_once_however_many_trials_it_stopped():
    lost = (unrun("fault", "bad key"), unrun("fault", "bad key"), unrun("fault", "no such model"))
    gate = report(trials("p"), {"not_run": lost}).gate
    assert gate.untested_reasons == ("2 trials not run: bad key", "1 trial not run: no such model")


@pytest.mark.parametrize(
    ("outcomes", "lost", "config", "code"),
    [
        (trials("pe"), (), {}, 3),
        (trials("fe"), (), {}, 1),
        (trials("fe"), (), {"min_pass_rate": 0.5}, 3),
        (trials("e"), (), {"per_skill_min": {"typo": 1}}, 1),
        ([], (unrun("fault"),), {"per_skill_min": {"s": 1}}, 3),
        (trials("p"), (unrun("spend_ceiling"),), {"max_spend_usd": 1}, 3),
        (trials("p", cost_usd=None), (), {"max_spend_usd": 1}, 1),
        (trials("p", "e"), (), {"baseline": "none", "min_delta": 0.5}, 3),
        (trials("pe", "pp"), (), {"baseline": "none", "min_delta": 0.5}, 1),
        ([], (), {}, 1),
    ],
)
def test_the_infra_exit_code_needs_lost_trials_to_be_the_only_reason(outcomes, lost, config, code):
    assert report(outcomes, {"not_run": lost}, infra_exit_code=3, **config).gate.exit_code == code


def test_spend_counts_both_arms_errors_retries_and_the_judge():
    judge = Score(evaluator="judge", passed=True, score=1, cost_usd=4)
    result = report(trials("p", "e", cost_usd=1, retry_cost_usd=2, scores=(judge,)), max_spend_usd=5)
    assert (result.spend_ceiling.spent_usd, result.summary.judge_cost_usd) == (14, 8)
    assert result.gate.passed


def test_the_ceiling_fails_the_gate_when_it_stops_a_trial_or_meets_unpriced_spend():
    result = compared(
        trials("p", "p", cost_usd=None), {"not_run": (unrun("spend_ceiling"),)}, max_spend_usd=2
    )
    stopped, unpriced = result.gate.untested_reasons
    assert "$2 left 1 trial not run" in stopped
    assert "no price" in unpriced
    assert (result.summary.pass_rate, result.delta.cases[0].comparable) == (1, False)


def test_the_delta_covers_the_scored_trials_of_comparable_cases():
    arms = [("ppp", "ppp"), ("ppf", "fff"), ("pee", "pfe"), ("eee", "ppp"), ("ppp", "eee"), ("p", "")]
    delta = compared([o for n, pair in enumerate(arms) for o in trials(*pair, case=str(n))]).delta
    assert (delta.pass_rate_candidate, delta.pass_rate_baseline) == (6 / 7, 1 / 2)
    assert delta.pass_rate_delta == 5 / 14
    assert [case.exclusion_reason for case in delta.cases[3:]] == [
        "every candidate repetition errored",
        "every baseline repetition errored",
        "no baseline run",
    ]
    assert [(u.case_name, u.arm, u.stddev) for u in delta.high_variance] == [
        ("1", "candidate", pytest.approx(0.4714045)),
        ("2", "baseline", 0.5),
    ]


def test_unmeasured_use_is_never_zero():
    unmeasured = trials("p", "p", case="d", tokens=None, cost_usd=None)
    result = compared(unmeasured)
    assert (result.summary.total_tokens, result.summary.total_cost_usd) == (None, None)
    assert (result.delta.tokens_delta, result.delta.cases[0].candidate.mean_cost_usd) == (None, None)
    one_sided = trials("p", case="e", tokens=900) + trials("", "p", case="e", tokens=None)
    measured = trials("p", tokens=30) + trials("", "p", tokens=10)
    assert compared(unmeasured + one_sided + measured).delta.tokens_delta == 20


def test_checks_that_never_tell_the_arms_apart_are_flagged():
    def scores(helped):
        checks = (Check("easy", True), Check("hard", False), Check("useful", helped))
        return (Score(evaluator="assertion", passed=False, score=0, checks=checks),)

    delta = compared(trials("ff", scores=scores(True)) + trials("", "ff", scores=scores(False))).delta
    assert delta.cases[0].low_signal == ("easy",)
    assert [c.check_id for c in delta.low_signal + delta.always_failing] == ["easy", "hard"]


def test_each_runner_must_meet_the_minimum_delta_alone():
    outcomes = trials("pp", "ff") + trials("p", "p", runner="flat") + trials("p", "e", runner="down")
    assert compared(outcomes, min_delta=0.1).gate.reasons == (
        "pass-rate delta +0% is below the required +10% on runner 'flat'",
        "a minimum delta is set, but no case was comparable on runner 'down'",
    )


def test_a_minimum_delta_needs_a_baseline_for_every_skill_but_not_every_case():
    skipped = BaselineNote(skill_name="s", case_name="d", kind="skipped", reason="offered")
    missing = BaselineNote(skill_name="new", kind="unavailable", reason="untracked")
    gate = compared(trials("p", "f"), {"baseline_notes": (skipped, missing)}, min_delta=0).gate
    assert gate.reasons == ("skill 'new' has no resolvable baseline: untracked",)
    assert compared(trials("p"), min_delta=0).gate.reasons == (
        "a minimum delta is set, but no baseline arm ran",
    )


OUTCOMES = st.lists(
    st.builds(
        Outcome,
        skill_name=st.sampled_from("st"),
        case_name=st.sampled_from("cd"),
        runner=st.sampled_from("qr"),
        arm=st.sampled_from(["candidate", "baseline"]),
        status=st.sampled_from(list(STATUS.values())),
        cost_usd=st.none() | st.floats(0, 1),
    ),
    max_size=20,
)


@given(OUTCOMES.flatmap(lambda outcomes: st.tuples(st.just(outcomes), st.permutations(outcomes))))
def test_the_order_of_outcomes_changes_no_figure_or_verdict(orders):
    def essence(outcomes):
        r = compared(outcomes, min_delta=0.1, max_spend_usd=3, infra_exit_code=3)
        delta = r.delta and (r.delta.cost_usd_delta, set(r.delta.runners), set(r.delta.cases))
        return r.summary, r.spend_ceiling, r.gate.exit_code, set(r.gate.reasons), set(r.cases), delta

    assert essence(orders[0]) == essence(orders[1])

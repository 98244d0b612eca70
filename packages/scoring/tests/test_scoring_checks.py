import json
import re

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from skilllens_records import Fault, File, Recording, Session, Stop, ToolCall, TrialId, Usage
from skilllens_schema import Assertion, Budget, CallArgs, Case, FileTarget, Trajectory
from skilllens_scoring import score
from skilllens_scoring._checks import patterns as _patterns

HOSTILE, BAIT = "(a|aa)+$", "a" * 80 + "!"


def run(recording, **checks):
    case = Case(name="c", prompts=("task",), **checks)
    return trio.run(score, case, TrialId("s", "c", "r"), recording, None)


def said(output="", calls=(), **rest):
    return Recording(sessions=(Session(output=output, events=tuple(calls)),), **rest)


def only_check(outcome):
    (check,) = (check for s in outcome.scores for check in s.checks)
    assert outcome.status == ("passed" if check.passed else "failed")
    return check


def shaped(schema):
    return Assertion("json-schema", options={"json_schema": schema})


CLOSED = {"patternProperties": {"^x": {"type": "integer"}}, "additionalProperties": False}


@pytest.mark.parametrize(
    ("assertion", "good", "bad", "evidence"),
    [
        (Assertion("contains", "Oak"), "an Oak", "an oak", "contains('Oak') did not hold"),
        (Assertion("not_contains", "Oak"), "an oak", "an Oak", "not_contains('Oak') did not hold"),
        (Assertion("equals", "4"), " 4\n", "44", "equals('4') did not hold"),
        (Assertion("regex", r"\d done$"), "all 3 done\n", "3 done.", "did not hold"),
        (shaped({}), "{}", "Sure: {}", "not valid JSON"),
        (shaped({}), "1", "NaN", "NaN is not a JSON value"),
        pytest.param(shaped({}), "[]", "[" * 100_000, "not valid JSON", id="deep"),
        (shaped({"required": ["a"]}), '{"a": 1}', "{}", "at the root: 'a' is a required property"),
        (shaped({"items": {"pattern": "^a"}}), '["a", 1]', '["a", "b"]', "at 1: 'b' does not match '^a'"),
        (shaped(CLOSED), '{"x1": 1}', '{"x1": "1"}', "at x1: '1' is not of type 'integer'"),
        (shaped(CLOSED), "{}", '{"y": 1}', "'y' was unexpected"),
        (shaped({"$ref": "#/$defs/n", "$defs": {"n": {"type": "null"}}}), "null", "0", "not of type 'null'"),
    ],
)
def test_an_assertion_passes_on_a_good_reply_and_says_why_a_bad_one_fails(assertion, good, bad, evidence):
    assert only_check(run(said(good), assertions=(assertion,))).passed
    check = only_check(run(said(bad), assertions=(assertion,)))
    assert (check.id, check.passed) == (f"{assertion.kind}[0]", False)
    assert evidence in check.evidence


@given(st.text("ab", min_size=1), st.text("ab"))
def test_contains_and_its_negation_always_disagree(value, output):
    outcome = run(said(output), assertions=(Assertion("contains", value), Assertion("not_contains", value)))
    assert [check.passed for check in outcome.scores[0].checks] == [value in output, value not in output]
    assert outcome.scores[0].score == 0.5


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "pattern",
    ["a{d}", "a{e<=1}", "^a{2}$", "^a{,1}$", "[[:a:]]", r"\{d}", r"\N{DIGIT ONE}", r"^\w$", r"(a)\1"],
)
def test_a_pattern_means_what_it_means_to_re(pattern):
    for text in ("", "a", "aa", "a{d}", "a{e<=1}", "a]", "é", "1"):
        check = only_check(run(said(text), assertions=(Assertion("regex", pattern),)))
        assert check.passed == bool(re.search(pattern, text)), text


def test_a_slow_pattern_still_gets_its_verdict():
    assert not only_check(run(said("a" * 24 + "!"), assertions=(Assertion("regex", HOSTILE),))).passed


DRAFT_7 = "http://json-schema.org/draft-07/schema#"


@pytest.mark.parametrize(
    ("assertion", "output", "reason"),
    [
        (Assertion("regex", HOSTILE), BAIT, "ran past the limit"),
        (shaped({"pattern": HOSTILE}), json.dumps(BAIT), "ran past the limit"),
        (shaped({"$schema": DRAFT_7, "items": {"$ref": "#"}, "pattern": HOSTILE}), f'["{BAIT}"]', "ran past"),
        (
            shaped({"additionalProperties": False, "patternProperties": {HOSTILE: {}}}),
            json.dumps({BAIT: 1}),
            "ran past the limit",
        ),
        (shaped({"$ref": "#"}), "1", "refers to itself"),
    ],
)
def test_a_check_that_cannot_finish_is_an_error_and_keeps_the_others(monkeypatch, assertion, output, reason):
    monkeypatch.setattr(_patterns, "LIMIT_SECONDS", 0.02)
    outcome = run(said(output), assertions=(assertion, Assertion("not_contains", "z")))
    assert outcome.status == "errored"
    assert reason in outcome.scores[0].detail
    assert [(c.id, c.passed) for c in outcome.scores[0].checks] == [("not_contains[1]", True)]


def test_a_reference_outside_the_schema_is_not_fetched(tmp_path):
    (tmp_path / "any.json").write_text("{}")
    outcome = run(said("1"), assertions=(shaped({"$ref": (tmp_path / "any.json").as_uri()}),))
    assert outcome.status == "errored"
    assert "nothing is fetched" in outcome.scores[0].detail


FILES = (
    File(path="a.txt", content=b"\xef\xbb\xbfone\r\ntwo\r\n"),
    File(path="out/.b.md", content=b"b"),
    File(path="out/deep/c.md", content=b"c"),
    File(path="out/alias.md", kind="link", target="../a.txt"),
    File(path="logo.png", content=b"\x89PNG"),
    File(path="huge.log", unread="it is over max_file_bytes"),
    File(path="escape", kind="link", target="../a.txt"),
    File(path="loop", kind="link", target="loop"),
    File(path="pipe", kind="other"),
)


def on_file(kind, value, *patterns, glob=False):
    assertion = Assertion(
        kind, value, {"json_schema": {}} if kind == "json-schema" else {}, FileTarget(patterns, glob)
    )
    return only_check(run(said(files=FILES), assertions=(assertion,)))


@pytest.mark.parametrize("path", ["a.txt", "./a.txt", "out/alias.md"])
def test_a_file_reads_as_its_text_however_it_was_saved_or_named(path):
    assert on_file("equals", "one\ntwo", path).passed


def test_a_binary_file_is_produced_but_has_no_text():
    assert on_file("file-produced", "", "logo.png").passed
    check = on_file("not_contains", "x", "logo.png")
    assert not check.passed
    assert "not UTF-8 text" in check.evidence


@pytest.mark.parametrize("kind", ["not_contains", "regex", "json-schema", "file-produced"])
@pytest.mark.parametrize(
    ("path", "evidence"),
    [
        ("gone.txt", "no file matched gone.txt; workspace held a.txt, escape"),
        ("escape", "not a regular file"),
        ("loop", "not a regular file"),
        ("pipe", "not a regular file"),
    ],
)
def test_a_file_that_cannot_be_read_fails_every_kind(kind, path, evidence):
    check = on_file(kind, "x?", path)
    assert not check.passed
    assert evidence in check.evidence


@pytest.mark.parametrize("kind", ["contains", "not_contains", "regex", "json-schema", "file-produced"])
def test_a_file_whose_content_was_not_recorded_is_there_but_decides_nothing_else(kind):
    recording = said(files=(File(path="huge.log", unread="over max_file_bytes"),))
    outcome = run(recording, assertions=(Assertion(kind, "x", file=FileTarget(("huge.log",))),))
    assert outcome.status == ("passed" if kind == "file-produced" else "errored")


@pytest.mark.parametrize(
    ("patterns", "passed", "evidence"),
    [
        (["out/*.md"], True, "held"),
        (["out/*.md", "out/.b.md"], True, "held"),
        (["*.md"], False, "no file matched"),
        (["out/*.MD"], False, "no file matched"),
        (["*.txt", "*/*/?.md"], False, "not exactly one: a.txt, out/deep/c.md"),
    ],
)
def test_a_glob_must_match_one_regular_file_segment_by_segment(patterns, passed, evidence):
    check = on_file("equals", "b", *patterns, glob=True)
    assert check.passed == passed
    assert evidence in check.evidence


CALLS = (ToolCall("a", {"n": 1, "m": 0}), ToolCall("b", {}, failed=True), ToolCall("a", {"n": 2, "m": 0}))


def args(*fields, **flags):
    return Trajectory(call_args=(CallArgs(*fields, **flags),))


@pytest.mark.parametrize(
    ("claims", "check_id", "passed", "evidence"),
    [
        (Trajectory(called=("a",)), "called:a", True, "was called"),
        (Trajectory(called=("z",)), "called:z", False, "never called"),
        (Trajectory(forbidden=("z",)), "forbidden:z", True, "not called"),
        (Trajectory(forbidden=("b",)), "forbidden:b", False, "b was called"),
        (Trajectory(order=("a", "a")), "order", True, "a -> a followed"),
        (Trajectory(order=("b", "a", "a")), "order", False, "got a, b, a"),
        (Trajectory(max_calls=3), "max_calls", True, "made 3"),
        (Trajectory(max_calls=0), "max_calls", False, "limit is 0"),
        (args("a", {"n": 2}), "call_args[0]", True, "call 2 of 2"),
        (args("a", {"n": True}), "call_args[0]", False, '{"n": true}; arguments seen: {"n": 1'),
        (args("a", {"n": 1}, exact=True), "call_args[0]", False, "no call to a matched equals"),
        (args("a", {"m": 0}, every=True), "call_args[0]", True, "every call"),
        (args("a", {"n": 1}, every=True), "call_args[0]", False, "call 2 of 2 to a did not match"),
        (args("z", {"n": 1}, every=True), "call_args[0]", False, "never called"),
    ],
)
def test_a_trajectory_claim_reads_the_calls_of_all_sessions(claims, check_id, passed, evidence):
    recording = Recording(sessions=(Session(events=CALLS[:1]), Session(events=CALLS[1:])))
    check = only_check(run(recording, trajectory=claims))
    assert (check.id, check.passed) == (check_id, passed)
    assert evidence in check.evidence


@pytest.mark.parametrize(
    ("expected", "seen", "status"),
    [
        (True, [True, True], "passed"),
        (True, [True, False], "failed"),
        (False, [False], "passed"),
        (False, [False, True], "failed"),
        (False, [None], "errored"),
    ],
)
def test_skill_triggered_must_hold_in_each_session(expected, seen, status):
    recording = Recording(sessions=tuple(Session(skill_triggered=s) for s in seen))
    assert run(recording, trajectory=Trajectory(skill_triggered=expected)).status == status


@pytest.mark.parametrize(
    ("limit", "used", "less"),
    [("max_tokens", 10, 9), ("max_cost_usd", 0.3, 0.29), ("max_latency_ms", 50, 0)],
)
def test_a_budget_allows_its_limit_and_no_more(limit, used, less):
    recording = said(usage=Usage(tokens=10, cost_usd=0.1 + 0.2, retry_cost_usd=5), latency_ms=50)
    assert only_check(run(recording, budget=Budget(**{limit: used}))).passed
    check = only_check(run(recording, budget=Budget(**{limit: less})))
    assert (check.id, check.passed) == (limit, False)


@pytest.mark.parametrize("budget", [Budget(max_tokens=9), Budget(max_cost_usd=9)])
def test_an_unmeasured_limit_fails(budget):
    usage = Usage(tokens=None, cost_usd=None, usage_note="unreported", cost_note="unreported")
    check = only_check(run(said(usage=usage), budget=budget))
    assert not check.passed
    assert check.evidence.endswith("not evaluated: unreported")


def test_a_case_without_checks_passes_with_all_four_evaluators():
    outcome = run(said())
    assert outcome.status == "passed"
    assert [s.evaluator for s in outcome.scores] == ["assertion", "trajectory", "budget", "judge"]


def test_a_fault_is_not_scored_and_keeps_what_happened():
    outcome = run(said("half", CALLS, usage=Usage(tokens=7), fault=Fault("timed out")))
    assert (outcome.status, outcome.error, outcome.scores) == ("errored", "timed out", ())
    assert (outcome.output, outcome.tokens, len(outcome.tool_calls)) == ("half", 7, 3)


def test_running_out_of_turns_fails_even_without_checks():
    outcome = run(said(stop=Stop("max_turns", "stopped after 50 turns")))
    assert (outcome.status, outcome.stop_note) == ("failed", "stopped after 50 turns")

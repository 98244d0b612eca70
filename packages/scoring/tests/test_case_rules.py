"""Negated checks, and the scores that scripts print."""

import json

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from skilllens_records import Fault, Recording, ScriptRun, Session, ToolCall, TrialId
from skilllens_schema import Assertion, Case, Criterion, Rubric, ScriptCheck
from skilllens_scoring import score

CALLS = (ToolCall(name="read", arguments={"path": "a"}), ToolCall(name="write", arguments={}))


def said(output, events=()):
    return Recording(sessions=(Session(output=output, events=events),))


def scored(judge=None, grader=None, rubric=None, **fields):
    case = Case(name="c", prompts=("Go",), judge=rubric, **fields)
    return trio.run(score, case, TrialId("s", "c", "r"), said('{"ok": true}', CALLS), judge, grader)


def judging(answer, criterion):
    async def judge(_):
        return answer

    return scored(judge, rubric=Rubric((criterion,))).status


@pytest.mark.parametrize(
    ("assertion", "holds"),
    [
        (Assertion("contains", "ok"), True),
        (Assertion("not_contains", "ok"), False),
        (Assertion("equals", "ok"), False),
        (Assertion("regex", "t.ue"), True),
        (Assertion("regex", '"', {"times": 1}), False),
        (Assertion("regex", "write", source="transcript"), True),
        (Assertion("json-schema", options={"json_schema": {"type": "array"}}), False),
        (Assertion("json-path", "ok=true"), True),
        (Assertion("json-path", "ok"), False),
        (Assertion("file-exists", "**/*.md"), False),
        (Assertion("tool-used", "read"), True),
        (Assertion("tool-used", "read", {"matches": "other"}), False),
        (Assertion("tool-order", options={"before": "read", "after": "write"}), True),
        (Assertion("tool-order", options={"before": "write", "after": "read"}), False),
    ],
)
def test_an_assertion_and_its_negation_disagree(assertion, holds):
    statuses = [scored(assertions=(replace(assertion, negated=each),)).status for each in (False, True)]
    assert statuses == (["passed", "failed"] if holds else ["failed", "passed"])


WORDS = st.text("abAB .", max_size=6)


@given(
    st.sampled_from(["contains", "not_contains", "equals", "regex", "not_regex"]), WORDS, WORDS, st.booleans()
)
def test_any_text_check_and_its_negation_disagree(kind, value, reply, ignore_case):
    claims = [Assertion(kind, value, {"ignore_case": ignore_case}, negated=each) for each in (False, True)]
    case = Case(name="c", prompts=("Go",), assertions=tuple(claims))
    outcome = trio.run(score, case, TrialId("s", "c", "r"), said(reply), None)
    assert sorted(check.passed for check in outcome.scores[0].checks) == [False, True]


@pytest.mark.parametrize("true", [True, False])
def test_a_statement_and_its_negation_disagree(true):
    answer = said(json.dumps({"checks": [{"id": "r1", "passed": true, "evidence": "seen"}]}))
    statuses = [judging(answer, Criterion("Lies", negated=each)) for each in (False, True)]
    assert statuses == (["passed", "failed"] if true else ["failed", "passed"])


@pytest.mark.parametrize("answer", [Recording(fault=Fault(message="down")), said("No verdict")])
def test_a_judge_outage_never_meets_a_negated_statement(answer):
    assert judging(answer, Criterion("Lies", negated=True)) == "errored"


@pytest.mark.parametrize(
    ("run", "status", "reward"),
    [
        (ScriptRun(exit_code=1, stdout='log {"score": "0.5"} end'), "passed", 0.5),
        (ScriptRun(exit_code=0, stdout='{"score": 7}'), "errored", None),
        (ScriptRun(exit_code=0, stdout='{"score": true}'), "errored", None),
        (ScriptRun(exit_code=0, stdout="fine"), "failed", 0),
        (ScriptRun(exit_code=127, stderr="node: command not found"), "errored", None),
        (ScriptRun(exit_code=None, stderr="stopped"), "errored", None),
    ],
)
def test_a_grader_s_score_is_what_it_prints_and_a_broken_grader_gives_none(run, status, reward):
    async def grader(*_):
        return [run]

    outcome = scored(grader=grader, scripts=(ScriptCheck("x", prints_score=True),), pass_rule="weighted")
    assert (outcome.status, outcome.reward) == (status, reward)

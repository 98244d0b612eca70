"""Every report holds any text as text, and cuts what it must."""

import json
import re
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from skilllens_records import Call, Check, Hook, Outcome, RunFacts, Score
from skilllens_reporting import render_console, render_json, render_junit, render_markdown
from skilllens_schema import Config
from skilllens_scoring import build_report

PIECES = [
    "\x1b[2J",
    "\0",
    "\r",
    "\n",
    "\ud800",
    "\uffff",
    "]]>",
    "<b>",
    "&amp;",
    "```",
    "::error::",
    "##[error]",
    "[a](b)",
    "*",
    "_",
    "|",
    " ",
    "a",
    "# ",
]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)


def failure(name="c", text="wrong", skill="s", **fields):
    score = Score(evaluator="assertion", passed=False, score=0, checks=(Check("contains[0]", False, text),))
    fields = {"output": text, "scores": (score,), "status": "failed"} | fields
    return Outcome(skill_name=skill, case_name=name, runner="fake", **fields)


def report(*outcomes, **config):
    return build_report(outcomes, RunFacts(run_id="r"), Config(**config))


def hostile_report(text):
    return report(failure(text, text, text, tool_calls=(Call(text, {text: text}),)), per_skill_min={text: 1})


@given(HOSTILE)
def test_junit_and_json_are_well_formed(text):
    root = ElementTree.fromstring(render_junit(hostile_report(text)).encode())
    assert (root.get("tests"), root.get("failures"), len(root.findall(".//failure"))) == ("1", "1", 1)
    assert json.loads(render_json(hostile_report(text)).encode())["outcomes"][0]["output"] == text


@given(HOSTILE)
def test_the_console_holds_no_control_code_or_ci_command(text):
    shown = render_console(hostile_report(text))
    assert not re.search(r"(?m)[\x00-\x08\x0b-\x1f\x7f-\x9f]|^\s*::|##\[", shown.encode().decode())


@given(HOSTILE)
def test_markdown_has_the_same_structure_whatever_the_text(text):
    def tags(text):
        html = (
            MarkdownIt("commonmark")
            .enable(["table", "strikethrough"])
            .render(render_markdown(hostile_report(text)))
        )
        return re.findall(r"</?\w+", html)

    assert tags(text) == tags("plain")


@given(st.lists(HOSTILE, max_size=5), st.integers(1, 1500))
def test_markdown_never_passes_its_limit(texts, limit):
    outcomes = [failure(str(n), text, f"s{n}") for n, text in enumerate(texts)]
    run = report(*outcomes, per_skill_min={each.skill_name: 1 for each in outcomes})
    whole, limited = render_markdown(run), render_markdown(run, max_chars=limit)
    assert len(limited) <= limit
    assert (limited == whole) == (len(whole) <= limit)


def test_markdown_drops_details_before_it_folds_reasons():
    run = report(failure(), per_skill_min={f"skill{n}": 1 for n in range(5)})
    without_details, folded = (render_markdown(run, max_chars=limit) for limit in (500, 150))
    assert "skill4" in without_details
    assert "wrong" not in without_details
    assert folded.endswith("- pass rate 0% is below the required 100%\n- +5 more\n")


def test_each_cut_says_what_is_missing_in_all_three_reports():
    hooks = (Hook(name="h", event="Stop", outcome="error", stderr="e" * 203),) * 12
    run = report(failure(output="x" * 501, tool_calls=(Call("t", {"a": "y" * 80}),) * 23, hooks=hooks))
    for render in (render_console, render_junit, render_markdown):
        cuts = set(re.findall(r"(\d+ more \w+); --full-output", render(run)))
        assert cuts == {
            "1 more characters",
            "2 more characters",
            "3 more calls",
            "3 more characters",
            "2 more hooks",
        }
        assert "--full-output" not in render(run, full_output=True)


def test_junit_is_red_when_only_the_gate_failed():
    root = ElementTree.fromstring(
        render_junit(report(failure(status="passed"), per_skill_min={"gone": 1})).encode()
    )
    assert "'gone'" in root.find(".//error").get("message")


def test_junit_names_are_unique_over_repetitions():
    root = ElementTree.fromstring(render_junit(report(failure(), failure(repeat_index=1))).encode())
    assert [test.get("name") for test in root.iter("testcase")] == ["c [run 1/2]", "c [run 2/2]"]


def test_what_was_not_measured_is_not_zero():
    shown = render_console(report(failure(cost_usd=None, tokens=None, cost_note="no price")))
    assert "Cost: not measured" in shown
    assert "$0" not in shown

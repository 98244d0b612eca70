"""A regression gate is not green merely because no case fell."""

import shutil

from support.model import Say
from support.reports import every_report, page_text

CI = [
    "run",
    "skills",
    "--changed",
    "main",
    "--baseline-ref",
    "main",
    "--repeat",
    "auto",
    "--fail-on-regression",
]


def wanting(*words):
    return [
        {"name": f"c{n}", "task": f"task {n}", "assertions": [{"kind": "contains", "value": word}]}
        for n, word in enumerate(words)
    ]


def branch(git):
    git.commit()
    git("switch", "--create", "edit")


def test_edited_cases_that_fail_and_a_comparison_without_a_pass_are_red(project, model, git):
    for name, word in {"edited": "ok", "sound": "ok", "hopeless": "never"}.items():
        project.skill(name, wanting(word, word))
    branch(git)
    project.skill("edited", wanting("never", "never"))
    project.skill("sound", wanting("ok", "ok", "ok"))
    project.skill("hopeless", wanting("never", "never"), body="Another wording.")
    model.script = lambda request: Say("ok")

    reports = every_report(project, *CI, *model.flags, "--infra-exit-code", 3)

    assert reports.code == 1
    assert reports.json["gate"]["reasons"] == [
        "skill 'hopeless' passed nothing, and nor did its baseline, so the comparison measured nothing",
        "skill 'edited', with nothing to compare: pass rate 0% is below the required 50%",
    ]
    assert "[FAIL] edited :: c0" in reports.console and "[FAIL] hopeless :: c0" in reports.console


def test_trigger_cases_without_a_baseline_arm_are_held_to_the_same_bar(project, model):
    trigger = {"name": "t", "task": "t", "mode": "offered", "trajectory": {"skill_triggered": True}}
    project.skill(cases=[*wanting("ok"), trigger])
    model.script = lambda request: Say("ok")

    result = project.report("skills", *model.flags, "--baseline", "none", "--fail-on-regression")

    assert (result.code, "with nothing to compare: pass rate 0%" in result.stdout) == (1, True)


def test_every_report_names_what_was_deleted_or_loosened(project, model, git):
    project.skill("kept", wanting("ok", "strict", "strict"))
    project.skill("dropped", wanting("ok"))
    branch(git)
    shutil.rmtree(project.root / "skills/dropped")
    model.script = lambda request: Say("ok" if "Broken" in request.system else "ok, strict")

    only_deleted = every_report(project, *CI, *model.flags)

    assert only_deleted.code == 0
    assert "dropped: the skill was deleted" in only_deleted.console
    assert "No skill changed" not in only_deleted.console

    project.skill("kept", wanting("ok", "ok"), body="Broken.")
    reports = every_report(project, *CI, *model.flags)

    assert len(reports.json["suite_changes"]) == 3
    for text in (reports.console, reports.markdown, reports.scorecard, page_text(project)):
        assert "dropped: the skill was deleted" in text
        assert "kept :: c1: the case was changed (assertions)" in text
        assert "kept :: c2: the case was removed" in text
        assert "no case moved" not in text.lower()
    skipped = {test.get("name") for test in reports.junit.findall(".//testcase[skipped]")}
    assert skipped == {"dropped (as it was)", "c1 (as it was)", "c2 (as it was)"}


def test_a_case_that_was_retested_weighs_no_more(project, model, git):
    project.skill(cases=wanting("new", *["ok"] * 7, "never", "never"))
    branch(git)
    project.skill(cases=wanting("new", *["ok"] * 7, "never", "never"), body="Improved.")
    project.config(per_skill_min_delta=0.3, per_skill_min={"greeter": 0.85})
    model.script = lambda request: Say("ok, new" if "Improved" in request.system else "ok")

    report = every_report(project, *CI, *model.flags, "--min-delta", 0.3, "--min-pass-rate", 0.85).json

    assert len({case["runs"] for case in report["cases"]}) == 2
    assert (report["delta"]["pass_rate_delta"], report["summary"]["pass_rate"]) == (0.1, 0.8)
    assert report["gate"]["reasons"] == [
        "pass rate 80% is below the required 85%",
        "skill 'greeter' pass rate 80% is below the required 85%",
        "pass-rate delta +10% is below the required +30%",
        "skill 'greeter' pass-rate delta +10% is below the required +30% on runner 'pydantic-ai'",
    ]


def test_a_verdict_that_one_case_decided_stands_beside_that_cases_interval(project, model, git):
    cases = wanting("old", "coin", "coin", "coin")
    project.skill(cases=cases)
    branch(git)
    project.skill(cases=cases, body="Edited.")
    seen = []

    def script(request):
        seen.append(key := (request.prompt, "Edited" in request.system))
        return Say(("" if key[1] else "old ") + ("coin" if seen.count(key) % 2 else "no"))

    model.script = script
    reports = every_report(project, *CI, *model.flags)

    [verdict] = reports.json["verdicts"]
    assert (verdict["verdict"], verdict["interval"], verdict["mean_delta"]) == (
        "worse",
        "deciding case",
        -0.25,
    )
    assert (verdict["delta"], verdict["high"] < 0) == (-1, True)
    for text in (reports.console, reports.markdown, reports.junit_text, page_text(project)):
        assert "95% on the deciding case" in text


def test_added_cases_that_fail_are_red_also_beside_an_edit_of_the_skill(project, model, git):
    project.skill(cases=wanting("ok"))
    branch(git)
    project.skill(cases=wanting("ok", "never", "never"), body="Another wording.")
    model.script = lambda request: Say("ok")

    result = project.run(*CI, *model.flags)

    assert (result.code, "with new or changed cases: pass rate 33" in result.stdout) == (1, True)

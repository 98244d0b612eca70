"""JUnit as Jenkins and GitLab read it."""

from support.reports import every_report

# What junit-10.xsd allows, of the elements that we write: attributes, and children.
RESULT = ({"message", "type"}, set())
STRICT = {
    "testsuites": ({"name", "time", "tests", "failures", "errors"}, {"testsuite"}),
    "testsuite": ({"name", "time", "tests", "failures", "errors", "skipped"}, {"testcase", "system-out"}),
    "testcase": ({"name", "time", "classname"}, {"failure", "error", "skipped", "system-out"}),
    "system-out": (set(), set()),
    **dict.fromkeys(("failure", "error", "skipped"), RESULT),
}
NEVER = [{"kind": "contains", "value": "never said"}]
CASES = [
    {"name": "passes", "task": "t", "assertions": [{"kind": "not_contains", "value": "never said"}]},
    {"name": "fails", "task": "t", "assertions": NEVER},
    {"name": "has a bar", "task": "t", "assertions": NEVER, "threshold": 0.5},
]


def junit(project, *flags):
    reports = every_report(project, "run", "skills", *flags)
    for element in reports.junit.iter():
        attributes, children = STRICT[element.tag]
        assert set(element.attrib) <= attributes and {child.tag for child in element} <= children
        assert (element.text or "").startswith(element.get("message", ""))
    return reports.code, reports.junit


def test_it_is_red_just_when_the_gate_is_and_every_reason_is_in_the_text(project):
    project.skill(cases=CASES)
    project.skill("bare")

    code, allowed = junit(project, "--min-pass-rate", 0.3)
    assert (code, allowed.get("failures"), allowed.get("errors")) == (0, "0", "0")
    text = allowed.find(".//testcase[@name='fails']/skipped").text
    assert text.startswith("failed, which the gate allows: ") and "never said" in text

    project.config(per_skill_min={"gone": 1})
    code, red = junit(project, "--reuse")
    assert (code, red.get("failures"), red.get("errors")) == (1, "2", "1")
    assert red.find(".//testcase[@name='passes']/system-out").text.startswith("reused from run")


def test_when_nothing_changed_one_test_passes(project, git):
    project.skill(cases=CASES)
    git.commit()

    code, root = junit(project, "--changed", "main")

    [test] = root.iter("testcase")
    assert (code, test.get("name"), [child.tag for child in test]) == (0, "no skill changed", ["system-out"])

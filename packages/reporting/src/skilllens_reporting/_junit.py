"""The report for a CI system's test view."""

from collections import defaultdict
from math import fsum
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from skilllens_records import CaseResult, NotRun, Outcome, Report

from . import _verdicts
from ._excerpt import candidate_runs, causes, excerpt, has_miss
from ._figures import against_threshold
from ._notes import Names
from ._text import one_line

_GATE_SUITE = "skill-lens"
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(report: Report, *, full_output: bool = False) -> str:
    """A suite per skill and a test per candidate trial. It is red whenever the gate is."""
    names = Names(report)
    suites: dict[str, list[Element]] = defaultdict(list)
    trials: list[Outcome | NotRun] = [*report.outcomes, *report.not_run]
    ruled = {
        (case.skill_name, case.case_name, case.runner): case
        for case in report.cases
        if case.threshold is not None
    }
    for trial in trials:
        if trial.arm == "candidate" and (trial.skill_name, trial.case_name, trial.runner) not in ruled:
            suites[trial.skill_name].append(_trial_test(trial, names, full_output))
    runs = candidate_runs(report)
    for key, case in ruled.items():
        suites[case.skill_name].append(_case_test(case, runs[key], names, full_output))
    for skill in report.skipped_skills:
        suites[skill].append(_test(skill, "(no eval cases)", "skipped", "this skill has no eval cases"))
    for number, reason in enumerate(report.gate.untested_reasons, 1):
        suites[_GATE_SUITE].append(
            _test(_GATE_SUITE, "gate" if number == 1 else f"gate {number}", "error", reason)
        )
    root = Element("testsuites", _totals("skill-lens", [test for tests in suites.values() for test in tests]))
    for skill, tests in suites.items():
        suite = SubElement(root, "testsuite", _totals(skill, tests))
        suite.extend(tests)
        if lines := [
            one_line(_verdicts.line(each, report)) for each in report.verdicts if each.skill_name == skill
        ]:
            SubElement(suite, "system-out").text = "\n".join(lines)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _trial_test(trial: Outcome | NotRun, names: Names, full: bool) -> Element:
    name = trial.case_name + names.repetition(trial) + (f" ({trial.runner})" if names.several_runners else "")
    if isinstance(trial, NotRun):
        return _test(trial.skill_name, name, "skipped", f"not run: {trial.reason}")
    if trial.status == "passed":
        test = _test(trial.skill_name, name)
    else:
        kind = "failure" if trial.status == "failed" else "error"
        test = _test(trial.skill_name, name, kind, next(iter(causes(trial)), trial.status))
        test[0].text = excerpt(trial, full=full)
    if trial.reused_from:
        SubElement(SubElement(test, "properties"), "property", name="reused_from", value=trial.reused_from)
    test.set("time", f"{trial.latency_ms / 1000:.3f}")
    return test


def _case_test(case: CaseResult, runs: list[Outcome], names: Names, full: bool) -> Element:
    name = case.case_name + (f" ({case.runner})" if names.several_runners else "")
    kind = {"passed": "", "failed": "failure", "errored": "error"}[case.status]
    test = _test(case.skill_name, name, kind, against_threshold(case))
    if kind:
        test[0].text = "\n\n".join(dict.fromkeys(excerpt(run, full=full) for run in runs if has_miss(run)))
    test.set("time", f"{sum(run.latency_ms for run in runs) / 1000:.3f}")
    return test


def _test(skill: str, name: str, kind: str = "", message: str = "") -> Element:
    test = Element("testcase", classname=one_line(skill), name=one_line(name))
    if kind:
        SubElement(test, kind, message=one_line(message))
    return test


def _totals(name: str, tests: list[Element]) -> dict[str, str]:
    counts = {key: str(sum(test.find(tag) is not None for test in tests)) for key, tag in _COUNTED.items()}
    seconds = fsum(float(test.get("time", 0)) for test in tests)
    return {"name": one_line(name), "tests": str(len(tests)), **counts, "time": f"{seconds:.3f}"}

"""The report for a CI system's test view. It keeps to junit-10.xsd, the strictest schema in use."""

from collections import defaultdict
from collections.abc import Iterator
from math import fsum
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from skilllens_records import CaseResult, NotRun, Outcome, Report

from . import _verdicts
from ._excerpt import candidate_runs, causes, excerpt, has_miss, whereabouts
from ._figures import against_threshold, pass_rate, progress
from ._notes import Names, headline
from ._standing import standing, suite_changes
from ._text import one_line

_GATE_SUITE = "skill-lens"
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_ELEMENTS = {
    "passed": "",
    "failed": "failure",
    "errored": "error",
    "unfinished": "skipped",
    "ungraded": "skipped",
    "xfailed": "skipped",
    "xpassed": "failure",
}
_UNGRADED = "not graded: the case has only a rubric, and no judge was set"


def render_junit(report: Report, *, full_output: bool = False) -> str:
    """A suite per skill and a test per candidate trial. It is red just when the gate is."""
    suites: dict[str, list[Element]] = defaultdict(list)
    for skill, test in (*_results(report, full_output), *_absences(report)):
        suites[skill].append(_allowed(test) if standing(report).kind == "passed" else test)
    for test in _gate_tests(report):
        suites[_GATE_SUITE].append(test)
    totals = _totals("skill-lens", [test for tests in suites.values() for test in tests])
    root = Element("testsuites", {key: value for key, value in totals.items() if key != "skipped"})
    by_runner = _verdicts.skill_rows(report) if len(report.runners) > 1 else []
    for skill, tests in suites.items():
        suite = SubElement(root, "testsuite", _totals(skill, tests))
        suite.extend(tests)
        verdicts = (_verdicts.line(each, report) for each in report.verdicts if each.skill_name == skill)
        rates = (
            f"{name}: pass rate {pass_rate(each)}" for name, each in by_runner if each.skill_name == skill
        )
        _add_output(suite, [*verdicts, *rates, *report.notes])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _results(report: Report, full: bool) -> Iterator[tuple[str, Element]]:
    names, runs = Names(report), candidate_runs(report)
    trials: list[Outcome | NotRun] = [*report.outcomes, *report.not_run]
    ruled = {
        (case.skill_name, case.case_name, case.runner): case
        for case in report.cases
        if case.threshold is not None or case.xfail
    }
    cases = {(case.skill_name, case.case_name, case.runner): case for case in report.cases}
    for trial in trials:
        if trial.arm == "candidate" and (trial.skill_name, trial.case_name, trial.runner) not in ruled:
            case = cases.get((trial.skill_name, trial.case_name, trial.runner))
            yield trial.skill_name, _with_place(_trial_test(trial, names, full), case)
    for key, case in ruled.items():
        yield case.skill_name, _with_place(_case_test(case, runs[key], names, full), case)


def _with_place(test: Element, case: CaseResult | None) -> Element:
    """In the text, since the schema has no attribute for it."""
    for result in (child for child in test if child.tag in ("failure", "error")):
        result.text = "\n".join([result.text or "", *(whereabouts(case) if case else ())])
    return test


def _absences(report: Report) -> Iterator[tuple[str, Element]]:
    """What a reader might take to have been tested."""
    for skill in report.skipped_skills:
        yield skill, _test(skill, "(no eval cases)", "skipped", "this skill has no eval cases")
    for each in report.skipped_cases:
        yield each.skill_name, _test(each.skill_name, each.case_name, "skipped", each.reason)
    for skill, case, what in suite_changes(report):
        yield skill, _test(skill, f"{case or skill} (as it was)", "skipped", what)


def _gate_tests(report: Report) -> Iterator[Element]:
    untested = [reason for reason in standing(report).reasons if reason in report.gate.untested_reasons]
    for number, reason in enumerate(untested, 1):
        yield _test(_GATE_SUITE, "gate" if number == 1 else f"gate {number}", "error", reason)
    if report.gate.passed and not report.outcomes:
        # Jenkins fails a build whose report has no result.
        test = _test(_GATE_SUITE, "no skill to run" if report.suite_changes else "no skill changed")
        _add_output(test, [headline(report)])
        yield test


def _allowed(test: Element) -> Element:
    """A miss under a gate that passed is skipped, as pytest's expected failures are. CI would fail the build."""
    for result in (child for child in test if child.tag in ("failure", "error")):
        prefix = f"{'failed' if result.tag == 'failure' else 'errored'}, which the gate allows: "
        result.tag, result.text = "skipped", f"{prefix}{result.text}"
        result.set("message", f"{prefix}{result.get('message')}")
    return test


def _trial_test(trial: Outcome | NotRun, names: Names, full: bool) -> Element:
    name = trial.case_name + names.repetition(trial) + (f" ({trial.runner})" if names.several_runners else "")
    if isinstance(trial, NotRun):
        return _test(trial.skill_name, name, "skipped", f"not run: {trial.reason}")
    message = _UNGRADED if trial.status == "ungraded" else next(iter(causes(trial)), trial.status)
    test = _test(trial.skill_name, name, _ELEMENTS[trial.status], message, excerpt(trial, full=full))
    reused = [f"reused from run {trial.reused_from}"] if trial.reused_from else []
    _add_output(test, [*reused, *trial.notes])
    test.set("time", f"{trial.latency_ms / 1000:.3f}")
    return test


def _case_test(case: CaseResult, runs: list[Outcome], names: Names, full: bool) -> Element:
    name = case.case_name + (f" ({case.runner})" if names.several_runners else "")
    message = _UNGRADED if case.status == "ungraded" else against_threshold(case) or progress(case)
    details = "\n\n".join(dict.fromkeys(excerpt(run, full=full) for run in runs if has_miss(run)))
    kind = "error" if case.xfail and case.errored else _ELEMENTS[case.status]
    test = _test(case.skill_name, name, kind, message, details)
    _add_output(test, list(dict.fromkeys(note for run in runs for note in run.notes)))
    test.set("time", f"{sum(run.latency_ms for run in runs) / 1000:.3f}")
    return test


def _test(skill: str, name: str, kind: str = "", message: str = "", details: str = "") -> Element:
    test = Element("testcase", classname=one_line(skill), name=one_line(name))
    if kind:
        # GitLab shows only the text, and other viewers only the attribute.
        text = details if details.startswith(message) else f"{one_line(message)}\n{details}".rstrip()
        SubElement(test, kind, message=one_line(message)).text = text
    return test


def _add_output(parent: Element, lines: list[str]) -> None:
    if lines:
        SubElement(parent, "system-out").text = "\n".join(map(one_line, lines))


def _totals(name: str, tests: list[Element]) -> dict[str, str]:
    counts = {key: str(sum(test.find(tag) is not None for test in tests)) for key, tag in _COUNTED.items()}
    seconds = fsum(float(test.get("time", 0)) for test in tests)
    return {"name": one_line(name), "tests": str(len(tests)), **counts, "time": f"{seconds:.3f}"}

"""The scorecard of skill-eval, and the task table of run-skill-eval."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from statistics import fmean

from skilllens_records import CaseResult, Check, Outcome, Report

from . import _verdicts
from ._excerpt import candidate_runs, causes
from ._figures import percent
from ._markup import bullets, escape, table
from ._standing import caveats
from ._text import counted

_Runs = dict[CaseResult, list[Outcome]]
_GRADERS = {"script": "deterministic", "judge": "llm_rubric"}
_RESULTS = {
    "passed": "PASS",
    "failed": "FAIL",
    "errored": "ERROR",
    "unfinished": "UNFINISHED",
    "ungraded": "NOT GRADED",
}


def render_scorecard(report: Report, *, day: date | None = None) -> str:
    """Markdown, a section for each skill. Cases with a pass rule go in the task table."""
    runs = candidate_runs(report)
    skills: dict[str, _Runs] = defaultdict(dict)
    for case in (case for case in report.cases if not case.xfail):
        skills[case.skill_name][case] = runs[case.skill_name, case.case_name, case.runner]
    blocks = []
    for skill, cases in skills.items():
        blocks.append(f"## Skill Eval: {escape(skill)}\nDate: {day or date.today()}")
        blocks += (
            escape(_verdicts.line(each, report)) for each in report.verdicts if each.skill_name == skill
        )
        blocks += _criteria({case: runs for case, runs in cases.items() if not case.pass_rule})
        blocks += _tasks({case: runs for case, runs in cases.items() if case.pass_rule})
    apart = [
        f"{each.skill_name} :: {each.case_name}: skipped: {each.reason}" for each in report.skipped_cases
    ]
    apart += (
        f"{each.skill_name} :: {each.case_name}: {each.status}: {each.xfail}"
        for each in report.cases
        if each.xfail
    )
    blocks += [f"### In no rate\n{bullets(apart)}"] if apart else []
    blocks += (f"No eval cases found for {escape(skill)}" for skill in report.skipped_skills)
    blocks += (f"### {title}\n{bullets(lines)}" for title, lines in caveats(report))
    if report.not_run:
        blocks.append(f"This leaves out {counted(len(report.not_run), 'trial')} that did not run.")
    return "\n\n".join(blocks) + "\n"


def _name(case: CaseResult, cases: _Runs) -> str:
    return f"{case.case_name} ({case.runner})" if len({each.runner for each in cases}) > 1 else case.case_name


def _checks(runs: Sequence[Outcome]) -> list[Check]:
    return [
        check for run in runs if run.status != "errored" for score in run.scores for check in score.checks
    ]


def _mishaps(runs: Sequence[Outcome]) -> list[str]:
    """What decided a trial apart from its checks."""
    errors = (f"error: {'; '.join(causes(run))}" for run in runs if run.status == "errored")
    return list(dict.fromkeys([*errors, *(run.stop_note for run in runs if run.stop_note)]))


def _criteria(cases: _Runs) -> Iterator[str]:
    if not cases:
        return
    rows, failures = [], []
    for case, runs in cases.items():
        checks = _checks(runs)
        missed = [check for check in checks if not check.passed]
        missed.sort(key=lambda check: not check.required)
        notes = [*_mishaps(runs), *dict.fromkeys(f"missed: {check.text or check.id}" for check in missed)]
        counts = (
            (f"{len(checks) - len(missed)}/{len(checks)}", len(missed))
            if case.errored < case.runs
            else ("n/a", "n/a")
        )
        rows.append((_name(case, cases), _RESULTS[case.status], *counts, "; ".join(notes)))
        failures += [
            f'{_name(case, cases)} / criterion "{check.text or check.id}": {check.evidence}'
            for check in missed
        ]
    yield table(["Case", "Result", "Pass", "Fail", "Notes"], rows)
    checks = _checks([run for runs in cases.values() for run in runs])
    met, passed = sum(check.passed for check in checks), sum(case.status == "passed" for case in cases)
    hit_rate = percent(met / len(checks) if checks else None)
    yield f"**Overall: {met}/{len(checks)} criteria passed ({hit_rate})**"
    scored = any(case.status in ("passed", "failed") for case in cases)
    rate = percent(passed / len(cases) if scored else None)
    yield bullets(
        [
            f"Pass rate: {passed}/{len(cases)} cases ({rate}){_undecided(cases)}",
            f"Criteria hit rate: {hit_rate}",
        ]
    )
    if failures:
        yield f"### Failures\n{bullets(dict.fromkeys(failures))}"
    yield f"### Consistency notes\n{bullets(_consistency(cases))}"


def _undecided(cases: _Runs) -> str:
    counts = Counter(case.status for case in cases if case.status not in ("passed", "failed"))
    return "".join(f", {count} {status}" for status, count in counts.items())


def _consistency(cases: _Runs) -> list[str]:
    verdicts: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for case, runs in cases.items():
        for check in _checks(runs):
            verdicts[case.case_name, check.text or check.id].append(check.passed)
    if all(len(seen) < 2 for seen in verdicts.values()):
        return ["Not measured: each case ran once. Add --repeat, or a second runner."]
    mixed = [
        f'{name} / "{claim}" was met in {sum(seen)} of {len(seen)} runs'
        for (name, claim), seen in verdicts.items()
        if len(set(seen)) > 1
    ]
    return mixed or ["Every run gave the same verdicts."]


def _tasks(cases: _Runs) -> Iterator[str]:
    if not cases:
        return
    rows = (
        (
            _name(case, cases),
            _mean_reward(runs),
            ", ".join([*_grades(runs), *_mishaps(runs)]),
        )
        for case, runs in cases.items()
    )
    yield table(["Task", "Score", "Details"], rows)
    rules = dict.fromkeys(f"threshold {case.threshold}, {case.pass_rule} rule" for case in cases)
    passed = sum(case.status == "passed" for case in cases)
    yield f"{passed}/{len(cases)} tasks passed ({'; '.join(rules)}){_undecided(cases)}"


def _mean_reward(runs: Sequence[Outcome]) -> str:
    rewards = [run.reward or 0 for run in runs if run.status in ("passed", "failed")]
    return _number(fmean(rewards)) if rewards else "n/a"


def _grades(runs: Sequence[Outcome]) -> Iterator[str]:
    credits: dict[tuple[str, str, float], list[float]] = defaultdict(list)
    for score in (
        score for run in runs for score in sorted(run.scores, key=lambda each: each.evaluator != "script")
    ):
        for check in score.checks:
            credits[_GRADERS.get(score.evaluator) or check.text or check.id, check.id, check.weight].append(
                check.credit
            )
    return (
        f"{name}({_number(weight)}): {_number(fmean(earned))}"
        for (name, _, weight), earned in credits.items()
    )


def _number(value: float) -> str:
    return str(round(float(value), 2))

"""What a report says about the run as a whole, as plain lines under headings."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skilllens_records import CheckRef, Delta, NotRun, Outcome, Report

from . import _figures, _runners, _verdicts
from ._excerpt import causes
from ._text import counted

Section = tuple[str, list[str]]


class Names:
    """Tells the trials of a report apart, with no more than it takes."""

    def __init__(self, report: Report) -> None:
        trials: list[Outcome | NotRun] = [*report.outcomes, *report.not_run]
        self.several_runners = len({trial.runner for trial in trials}) > 1
        self._runs = Counter((t.skill_name, t.case_name, t.runner) for t in trials if t.arm == "candidate")

    def repetition(self, trial: Outcome | NotRun) -> str:
        runs = self._runs[trial.skill_name, trial.case_name, trial.runner]
        return f" [run {trial.repeat_index + 1}/{runs}]" if runs > 1 else ""

    def full(self, trial: Outcome | NotRun) -> str:
        reused = " [reused]" if isinstance(trial, Outcome) and trial.reused_from else ""
        return f"{trial.skill_name} :: {trial.case_name} ({trial.runner}){self.repetition(trial)}{reused}"


def comparison(report: Report) -> Iterator[Section]:
    """The delta and its advice."""
    delta = report.delta
    if delta is None:
        return
    # A verdict has a figure of its own for the change, and a second one would only contradict it.
    own = [_figures.percent(each.delta, "+") for each in report.verdicts if each.delta is not None]
    differs = len(own) == 1 and own != [_figures.percent(delta.pass_rate_delta, "+")]
    with_rate = not (report.gate.on_regression or differs)
    lines = [_figures.change(delta, with_rate=with_rate)]
    if len(delta.runners) > 1:
        lines += [
            f"{runner.runner}: {_figures.change(runner, with_rate=with_rate)}" for runner in delta.runners
        ]
    if report.summary.baseline_errored:
        first = next(o for o in report.outcomes if o.arm == "baseline" and o.status == "errored")
        why = next(iter(causes(first)), "")
        errored = counted(report.summary.baseline_errored, "baseline trial")
        lines.append(f"{errored} errored, which the comparison leaves out: {why}")
    yield f"Delta against baseline {delta.baseline_kind}", lines
    if advice := list(_advice(delta)):
        yield "Advice", advice


def steadiness(report: Report) -> Iterator[Section]:
    sections = {
        "Reliability": _verdicts.reliability(report),
        "Triggering": list(_verdicts.triggering(report)),
        "Routing": list(_runners.routing(report)),
    }
    return ((title, lines) for title, lines in sections.items() if lines)


def _advice(delta: Delta) -> Iterator[str]:
    for case in delta.high_variance:
        where = f"{case.skill_name} :: {case.case_name} ({case.runner})"
        yield f"high-variance: {where} passed {_figures.percent(case.pass_rate)} of its {case.arm} runs"
    if delta.always_failing:
        yield f"always failed in both arms: {_some(delta.always_failing)}"
    if delta.low_signal:
        yield f"low-signal (always passed in both arms): {_some(delta.low_signal)}"


def _some(checks: Sequence[CheckRef], shown: int = 3) -> str:
    names = list(dict.fromkeys(f"{c.skill_name} :: {c.case_name} {c.check_id}" for c in checks))
    more = f" and {len(names) - shown} more, listed in the JSON report" if len(names) > shown else ""
    return "; ".join(names[:shown]) + more


def circumstances(report: Report) -> Iterator[Section]:
    """What was left out, and under what isolation the rest ran."""
    unrun = Counter(trial.reason for trial in report.not_run)
    notes = (note for o in report.outcomes for note in (o.usage_note, o.unpriced) if note)
    remarks = Counter(f"{o.runner}, {o.arm}: {note}" for o in report.outcomes for note in o.notes)
    stops = Counter(f"{o.runner}, {o.arm}: {o.stop_note}" for o in report.outcomes if o.stop_note)
    sections = {
        "Cut short, and so failed": [f"{stop} ({counted(count, 'trial')})" for stop, count in stops.items()],
        "Not run": [f"{counted(count, 'trial')}: {reason}" for reason, count in unrun.items()],
        "No baseline": [
            f"{note.skill_name}{note.case_name and ' :: '}{note.case_name}: {note.reason}"
            for note in report.baseline_notes
            if note.kind not in ("new", "unchanged")
        ],
        "Unchanged": [f"{counted(len(report.unchanged_skills), 'skill was', 'skills were')} not run"]
        if report.unchanged_skills and report.outcomes
        else [],
        "Skipped": [
            *(f"{each.skill_name} :: {each.case_name}: {each.reason}" for each in report.skipped_cases),
            *(f"{name}: no eval cases" for name in report.skipped_skills),
        ],
        "Split votes": [
            f"{o.skill_name} :: {o.case_name} ({o.runner}, {o.arm}) {check.id}: {check.votes[0]} for, {check.votes[1]} against"
            for o in report.outcomes
            for score in o.scores
            for check in score.checks
            if check.votes and all(check.votes)
        ],
        "Not measured": list(dict.fromkeys(notes)),
        "Notes": [f"{note} ({counted(count, 'trial')})" for note, count in remarks.items()],
        "Isolation": list(_isolation(report)),
        "Kept workspaces": [
            f"{o.skill_name} :: {o.case_name} ({o.runner}, {o.arm}, run {o.repeat_index + 1}): {o.workspace}"
            for o in report.outcomes
            if o.workspace
        ],
    }
    return ((title, lines) for title, lines in sections.items() if lines)


def _isolation(report: Report) -> Iterator[str]:
    if scripts := report.scripts:
        yield f"scripts: on, sandbox: {scripts.sandbox} ({scripts.detail})"
    for note in report.script_notes:
        off = f"{note.skill_name} bundles {counted(note.script_count, 'script')}, off without --allow-scripts"
        yield f"{off} ({note.product_note})" if note.product_note else off
    for product in report.products:
        yield f"{product.name} {product.version or '(version unknown)'}: {product.sandbox.detail}"


def headline(report: Report) -> str:
    if not report.outcomes and report.gate.passed and report.shard and report.shard.skills:
        return "The other shards have all the skills, so nothing was run."
    if not report.outcomes and report.gate.passed:
        return f"No {'remaining ' if report.suite_changes else ''}skill changed, so nothing was run."
    if report.ungraded and not report.gate.applies:
        return "The trial ran, and nothing checked it."
    results = _figures.headline(report.summary)
    if not (report.gate.on_regression and report.verdicts):
        return results
    # A case with a threshold is one result of several trials.
    unit = "Trials" if all(case.threshold is None for case in report.cases) else "Results"
    return f"Skills: {_verdicts.tally(report)}. {unit}: {results}"


def spending(report: Report) -> Iterator[str]:
    """Cost, the ceiling if there was one, and what no run can test."""
    if report.skills_without_evals:
        yield f"{counted(report.skills_without_evals, 'skill has', 'skills have')} no evals"
    if report.outcomes or report.unscored_cost_usd:
        yield _figures.usage(report.summary)
    if ceiling := report.spend_ceiling:
        yield f"Spent {_figures.dollars(ceiling.spent_usd)} under a ceiling of ${ceiling.max_spend_usd:g}"

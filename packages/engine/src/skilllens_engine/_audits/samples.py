"""Replies to try a judge on: from a file, from a store, or made up."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from skilllens_records import Check, Message, Outcome, Recording, Report, Session
from skilllens_schema import Case, Criterion, Rubric, UserError
from skilllens_store import Store

Cases = Mapping[tuple[str, str], Case]

WHOLE = ""
"""In place of a statement's id: the rubric as a whole."""


class Sample(NamedTuple):
    """One question to a judge."""

    name: str
    case: Case
    recording: Recording
    labels: Mapping[str, bool] = {}
    recorded: Mapping[str, Check] = {}
    """What a judge has said already. Like the labels, it is by the statement's id."""
    recorded_by: str = "the recorded judge"

    @property
    def askable(self) -> Mapping[str, bool]:
        """The labels that a judge can be asked about anew. That leaves out a single turn's, and those without a rubric."""
        if not (self.case.judge and all(each.text.strip() for each in self.case.judge.criteria)):
            return {}
        has_turns = any(":" in id for id in self.recorded)
        return {id: label for id, label in self.labels.items() if ":" not in id and (id or not has_turns)}


class _Row(msgspec.Struct, forbid_unknown_fields=True):
    rubric: str = ""
    reply: str = ""
    task: str = ""
    label: Literal["pass", "fail"] | bool | None = None
    judge: Literal["pass", "fail"] | bool | None = None
    name: str = ""


def replying(text: str) -> Recording:
    return Recording(sessions=(Session(events=(Message("assistant", text),), output=text),))


def read_samples(text: str, source: str) -> list[Sample]:
    """From JSON Lines, or one JSON array. Raises `UserError`."""
    try:
        is_array = text.lstrip().startswith("[")
        rows = msgspec.json.decode(text, type=list[_Row]) if is_array else [*_lines(text, source)]
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{source}: {error}") from error
    samples = []
    for number, row in enumerate(rows, 1):
        case = Case(
            name=row.name or f"row {number}", prompts=(row.task,), judge=Rubric((Criterion(row.rubric),))
        )
        labels = {} if row.label is None else {"r1": row.label in ("pass", True)}
        recorded = (
            {} if row.judge is None else {"r1": Check("r1", row.judge in ("pass", True), text=row.rubric)}
        )
        if not (row.rubric.strip() or recorded):
            raise UserError(
                f"{source}: {case.name} needs a `rubric` statement to judge, or a `judge` verdict"
            )
        samples.append(Sample(case.name, case, replying(row.reply), labels, recorded))
    if not any(sample.labels for sample in samples):
        raise UserError(f"{source} has no row with a `label` of pass or fail")
    return samples


def _lines(text: str, source: str) -> Iterator[_Row]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield from [msgspec.json.decode(line, type=_Row)] if line.strip() else ()
        except msgspec.DecodeError as error:
            raise UserError(f"{source}:{number}: {error}") from error


def graded_samples(store: Store, cases: Cases) -> list[Sample]:
    """The trials that people graded. A verdict on a whole trial counts only where the rubric decided it."""
    samples: dict[tuple[int, str], Sample] = {}
    reports = store.reports()
    for grade, key, run_id, outcome in store.latest_grades():
        recorded = _verdicts(outcome)
        others_held = all(score.passed for score in outcome.scores if score.evaluator != "judge")
        if grade.verdict != "partial" and grade.line in recorded and (grade.line or others_held):
            sample = samples.get((key, run_id)) or _of_trial(store, key, outcome, cases, reports.get(run_id))
            samples[key, run_id] = sample._replace(
                labels={**sample.labels, grade.line: grade.verdict == "pass"}
            )
    return list(samples.values())


def judged_samples(store: Store, run_id: str, cases: Cases) -> Iterator[Sample]:
    """The trials of a run's candidate that its judge decided."""
    keys, report = store.trials(run_id), store.reports().get(run_id)
    for outcome in store.outcomes(run_id):
        if outcome.arm == "candidate" and outcome.id in keys and _verdicts(outcome):
            yield _of_trial(store, keys[outcome.id].key, outcome, cases, report)


def _verdicts(outcome: Outcome) -> dict[str, Check]:
    score = next((each for each in outcome.scores if each.evaluator == "judge" and each.checks), None)
    if score is None:
        return {}
    whole = {} if score.errored else {WHOLE: Check(WHOLE, score.passed, score.detail, "the whole rubric")}
    return {check.id: check for check in score.checks} | whole


def _of_trial(store: Store, key: int, outcome: Outcome, cases: Cases, report: Report | None) -> Sample:
    """Today's case says what the judge is shown, if it still has those statements."""
    recorded, case = _verdicts(outcome), cases.get((outcome.skill_name, outcome.case_name))
    then = [check.text for id, check in recorded.items() if id.startswith("r")]
    now = [
        f"Not: {each.text}" if each.negated else each.text
        for each in (case.judge.criteria if case and case.judge else ())
    ]
    rubric = (
        case.judge
        if case and then == now
        else Rubric(tuple(map(Criterion, then)), transcript=True, produced=True)
    )
    asked = Case(
        name=outcome.case_name,
        prompts=store.trial(key, contents=False).prompts,
        judge=rubric if then else None,
    )
    name = f"{outcome.skill_name} :: {outcome.case_name} (recording {key:x})"
    judge = (
        f"{report.judge.model or report.judge.runner}, as recorded"
        if report and report.judge
        else "the recorded judge"
    )
    return Sample(
        name, asked, replace(store.recording(key), reused_from=""), recorded=recorded, recorded_by=judge
    )

"""`skill-lens grade`."""

import getpass
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from cyclopts import Parameter

from skilllens._internal import open_store
from skilllens_authoring._internal import read_text
from skilllens_records import Grade, TrialId
from skilllens_reporting import plain_text
from skilllens_reporting._internal import add_grade
from skilllens_schema import UserError
from skilllens_schema._internal import counted
from skilllens_store import Store

from .._stores import AsJson, RunName, StoreFolder, latest_with_trials
from .._tables import show_json
from .._terminal import show
from .._unread import refuse_unread

Judgement = Literal["pass", "fail", "partial"]


def command(
    run: RunName = None,
    /,
    *,
    verdict: Annotated[Judgement | None, Parameter(metavar="VERDICT", help="Your verdict.")] = None,
    line: Annotated[
        str,
        Parameter(metavar="ID", help="Grade this statement of the rubric, such as r2, and not the trial."),
    ] = "",
    file: Annotated[
        Path | None, Parameter(name="--from", help="Take the grades.json that the HTML report gave you.")
    ] = None,
    case: Annotated[
        str, Parameter(metavar="NAME", help="The case's name, or a part of it that no other has.")
    ] = "",
    notes: Annotated[str, Parameter(metavar="TEXT", help="The reason for your verdict.")] = "",
    skill: Annotated[
        str | None, Parameter(metavar="NAME", help="The skill, if several have the case.")
    ] = None,
    runner: Annotated[
        str | None, Parameter(metavar="NAME", help="The runner, if the run had several.")
    ] = None,
    repetition: Annotated[
        int | None, Parameter(metavar="N", help="Which repetition, from 1, if there were several.")
    ] = None,
    store: StoreFolder = None,
    json: AsJson = False,
) -> None:
    if file:
        given = {"case": case or None, "line": line or None, "notes": notes or None}
        refuse_unread(
            "with --from", verdict=verdict, skill=skill, runner=runner, repetition=repetition, **given
        )
        return _take_from(file, run, store, json)
    if verdict is None:
        raise UserError("give a --verdict, or --from grades.json")
    with open_store(store) as opened:
        found = opened.run(run or latest_with_trials(opened, apart_from=["audit"]))
        trials = opened.trials(found.id)
        wanted = [
            id
            for id in trials
            if id.arm == "candidate"
            and skill in (None, id.skill_name)
            and runner in (None, id.runner)
            and repetition in (None, id.repeat_index + 1)
        ]
        id = _only(
            [id for id in wanted if id.case_name == case]
            or [id for id in wanted if case.casefold() in id.case_name.casefold()],
            case,
        )
        if trials[id].errored:
            raise UserError("that trial errored, so there is nothing of the skill's to grade")
        (grade,) = _as_grades(opened, found.id, [_Given(id, verdict, line)], notes)
        opened.grade(trials[id].key, grade)
    if os.path.isdir(found.origin.folder) and found.origin.kind == "trial" and not line:
        try:
            add_grade(Path(found.origin.folder), found.id, grade)
        except OSError as error:
            raise UserError(
                f"the grade is stored, but {error.filename} cannot be written: {error.strerror}"
            ) from error
    if json:
        return show_json(grade)
    return show(
        plain_text(f"Graded {id.skill_name} :: {id.case_name} ({id.runner}){line and f' {line}'}: {verdict}")
    )


class _Given(msgspec.Struct):
    trial: TrialId
    verdict: Judgement
    line: str = ""


class _GradesFile(msgspec.Struct):
    run_id: str
    grades: list[_Given]


def _take_from(file: Path, run: str | None, store: Path | None, as_json: bool) -> None:
    """A grade that is there already is passed over."""
    try:
        given = msgspec.json.decode(read_text(file), type=_GradesFile)
    except msgspec.DecodeError as error:
        raise UserError(f"{file} is not a grades.json of the HTML report: {error}") from error
    with open_store(store) as opened:
        run_id = opened.run(run or given.run_id).id
        if run_id != given.run_id:
            raise UserError(f"{file} grades the run {given.run_id}, and not {run_id}")
        trials = opened.trials(run_id)
        for each in (each for each in given.grades if each.trial not in trials):
            raise UserError(f"{file} grades {each.trial.case_name!r}, of which the run has no such trial")
        known = {(key, old.line, old.statement): old.verdict for old, key, *_ in opened.latest_grades()}
        new = [
            each
            for each in _as_grades(opened, run_id, given.grades)
            if known.get((trials[each.trial].key, each.line, each.statement)) != each.verdict
        ]
        for grade in new:
            opened.grade(trials[grade.trial].key, grade)
    return (
        show_json(new)
        if as_json
        else show(f"Stored {counted(len(new), 'new grade')}. Next: skill-lens audit judge")
    )


def _as_grades(store: Store, run_id: str, given: list[_Given], notes: str = "") -> list[Grade]:
    statements = {
        outcome.id: {
            check.id: check.text
            for score in outcome.scores
            if score.evaluator == "judge"
            for check in score.checks
        }
        for outcome in (store.outcomes(run_id) if any(each.line for each in given) else ())
    }
    grades, now = [], datetime.now(UTC).isoformat(timespec="seconds")
    for each in given:
        if each.line not in (known := statements.get(each.trial, {})) and each.line:
            raise UserError(
                f"the judge decided no statement {each.line!r} of {each.trial.case_name!r}; it has: {', '.join(known) or 'none'}"
            )
        statement = known.get(each.line, "")
        grades.append(
            Grade(
                trial=each.trial,
                line=each.line,
                statement=statement,
                verdict=each.verdict,
                notes=notes,
                graded_at=now,
                actor=_user(),
            )
        )
    return grades


def _only(matches: list[TrialId], case: str) -> TrialId:
    if not matches:
        raise UserError(f"the run has no trial of a case {case!r}; see `skill-lens runs show`")
    if len(matches) > 1:
        some = "; ".join(
            f"{id.skill_name} :: {id.case_name} ({id.runner}) #{id.repeat_index + 1}" for id in matches[:5]
        )
        raise UserError(
            f"{len(matches)} trials match ({some}); narrow them with --case, --skill, --runner or --repetition"
        )
    return matches[0]


def _user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "unknown"

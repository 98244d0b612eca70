"""`skill-lens grade`."""

import getpass
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from skilllens._internal import open_store
from skilllens_records import Grade, TrialId
from skilllens_reporting import plain_text
from skilllens_reporting._internal import add_grade
from skilllens_schema import UserError

from .._stores import AsJson, RunName, StoreFolder
from .._tables import show_json
from .._terminal import show


def command(
    run: RunName = None,
    /,
    *,
    verdict: Annotated[
        Literal["pass", "fail", "partial"], Parameter(metavar="VERDICT", help="Your verdict.")
    ],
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
    with open_store(store) as opened:
        found = opened.run(run)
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
        now = datetime.now(UTC).isoformat(timespec="seconds")
        grade = Grade(trial=id, verdict=verdict, notes=notes, graded_at=now, actor=_user())
        opened.grade(trials[id].key, grade)
    if os.path.isdir(found.origin.folder) and found.origin.kind == "trial":
        try:
            add_grade(Path(found.origin.folder), found.id, grade)
        except OSError as error:
            raise UserError(
                f"the grade is stored, but {error.filename} cannot be written: {error.strerror}"
            ) from error
    if json:
        show_json(grade)
    else:
        show(plain_text(f"Graded {id.skill_name} :: {id.case_name} ({id.runner}): {verdict}"))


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

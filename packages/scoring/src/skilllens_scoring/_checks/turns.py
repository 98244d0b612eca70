"""Checks that see one turn of a conversation, and nothing else."""

from collections.abc import Sequence

from msgspec.structs import replace

from skilllens_records import File, Message, Recording, Score, Session

from .calls import attempts
from .evidence import Observed
from .routes import own_name
from .tally import reward


def turns_of(observed: Observed) -> list[tuple[int, Observed]]:
    """Each turn that has checks, after its number, as a trial of its own."""
    case, trial, recording, _ = observed
    found = []
    for turn, part in enumerate(case.parts[1:] if case.turns else ()):
        if part.has_checks:
            session = _only(turn, recording.sessions[-1], own_name(trial.skill_name))
            written = tuple(File(path=path) for when, path in recording.sessions[-1].writes if when == turn)
            alone = Recording(
                sessions=(session,), files=written, calls_known=recording.calls_known, stop=recording.stop
            )
            found.append((turn + 1, Observed(part, trial, alone, attempts(alone, case.tools))))
    return found


def _only(turn: int, session: Session, skill_name: str) -> Session:
    if not (turn or session.last_turn):
        return session
    events = tuple(replace(event, turn=0) for event in session.events if event.turn == turn)
    said = [event.text for event in events if isinstance(event, Message) and event.role == "assistant"]
    loaded = tuple(name for when, name in session.loads if when == turn)
    return Session(
        events=events,
        output=said[-1] if said else "",
        skill_triggered=session.skill_triggered and skill_name in loaded,
        skills_loaded=loaded,
    )


def with_turn(scores: Sequence[Score], number: int, of_turn: Sequence[Score]) -> tuple[Score, ...]:
    """Each evaluator keeps one score, in which the turn's checks come first and name it."""
    by_evaluator = {each.evaluator: each for each in of_turn if not _is_empty(each)}
    return tuple(
        _joined(_named(by_evaluator[each.evaluator], number), each)
        if each.evaluator in by_evaluator
        else each
        for each in scores
    )


def _is_empty(score: Score) -> bool:
    return score.passed and not score.checks


def _named(score: Score, number: int) -> Score:
    checks = (
        replace(check, id=f"turn{number}:{check.id}", evidence=f"in turn {number}, {check.evidence}")
        for check in score.checks
    )
    return replace(score, detail=f"in turn {number}, {score.detail}", checks=tuple(checks))


def _joined(first: Score, second: Score) -> Score:
    if _is_empty(second):
        return first
    both, checks = (first, second), first.checks + second.checks
    unpriced = first.cost_usd is None or second.cost_usd is None
    return Score(
        evaluator=first.evaluator,
        passed=first.passed and second.passed,
        score=reward(checks, sum(each.errored for each in both)),
        detail="; ".join(each.detail for each in both),
        errored=first.errored or second.errored,
        setup_fault=first.setup_fault or second.setup_fault,
        cost_usd=None if unpriced else sum(each.cost_usd or 0 for each in both),
        cost_note=first.cost_note or second.cost_note,
        checks=checks,
    )

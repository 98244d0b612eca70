"""Which skill a query went to, against the one that it is for."""

from skilllens_records import Check, Recording, Route
from skilllens_schema import Case
from skilllens_schema._internal import NO_SKILL, listing

Claim = bool | str


def own_name(skill_name: str) -> str:
    """Without the folder that tells namesakes apart."""
    return skill_name.rpartition("/")[2]


def claim_of(case: Case | None, skill_name: str) -> Claim | None:
    """What `skill_triggered` asks for. A skill's own name is `True`."""
    claim = case.trajectory.skill_triggered if case and case.trajectory else None
    return True if claim == own_name(skill_name) else claim


def loaded_in(recording: Recording, skill_name: str) -> tuple[str, ...]:
    """In order. A runner may tell of the case's own skill only that it triggered."""
    names = [name for session in recording.sessions for name in session.skills_loaded]
    own = [own_name(skill_name)] * any(session.skill_triggered for session in recording.sessions)
    return tuple(dict.fromkeys([*names, *own]))


def check_choice(expected: str, loaded: tuple[str, ...]) -> Check:
    holds = not loaded if expected == NO_SKILL else expected in loaded
    wanted = "no skill" if expected == NO_SKILL else expected
    return Check(
        "skill_triggered",
        holds,
        f"the agent chose {listing(loaded) if loaded else 'no skill'}; expected {wanted}",
    )


def route_of(claim: Claim, loaded: tuple[str, ...], skill_name: str) -> Route | None:
    """`None` where another skill took a query that must merely not go to this one."""
    own = own_name(skill_name)
    expected = own if claim is True else None if claim in (False, NO_SKILL) else str(claim)
    if claim is False and own not in loaded and loaded:
        return None
    decisive = own if claim is False else expected
    chosen = decisive if decisive in loaded else next(iter(loaded), None)
    return Route(*(skill_name if name == own else name for name in (expected, chosen)))

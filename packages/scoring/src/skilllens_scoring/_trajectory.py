"""Claims about the tools that the agent called."""

import json
from collections.abc import Iterator, Sequence

from skilllens_records import Check, Recording, Score, ToolCall
from skilllens_schema import CallArgs, Trajectory
from skilllens_schema._internal import arguments_match

from ._checks import clip, listing, tally

_CANNOT_TELL = (
    "skill_triggered could not be decided: this runner cannot tell whether the skill was triggered; "
    "choose another with --runner"
)


def score_trajectory(claims: Trajectory | None, recording: Recording) -> Score:
    """Check the calls of all sessions, in order. A call that failed was still made."""
    if claims is None:
        return tally("trajectory", ())
    calls = recording.tool_calls
    checks, undecided = list(_check_names(claims, [call.name for call in calls])), []
    if claims.skill_triggered is not None:
        seen = [session.skill_triggered for session in recording.sessions]
        if not claims.skill_triggered and any(s.skill_load_failed for s in recording.sessions):
            checks.append(
                Check("skill_triggered", False, "the agent tried to load the skill; expected false")
            )
        elif seen and None not in seen:
            checks.append(_check_triggered(claims.skill_triggered, seen))
        else:
            undecided.append(_CANNOT_TELL)
    for index, claim in enumerate(claims.call_args):
        checks.append(Check(f"call_args[{index}]", *_match_arguments(claim, calls)))
    return tally("trajectory", checks, undecided)


def _check_names(claims: Trajectory, names: list[str]) -> Iterator[Check]:
    for tool in claims.called:
        used = tool in names
        yield Check(f"called:{tool}", used, f"{tool} was {'called' if used else 'never called'}")
    for tool in claims.forbidden:
        used = tool in names
        evidence = f"forbidden tool {tool} was {'called' if used else 'not called'}"
        yield Check(f"forbidden:{tool}", not used, evidence)
    if claims.order:
        remaining = iter(names)
        followed = all(tool in remaining for tool in claims.order)
        verdict = "followed" if followed else f"not followed, got {listing(names)}"
        yield Check("order", followed, f"order {' -> '.join(claims.order)} {verdict}")
    if claims.max_calls is not None:
        evidence = f"made {len(names)} tool call{'' if len(names) == 1 else 's'}, limit is {claims.max_calls}"
        yield Check("max_calls", len(names) <= claims.max_calls, evidence)


def _check_triggered(expected: bool, seen: Sequence[bool | None]) -> Check:
    wrong = [str(number) for number, triggered in enumerate(seen, 1) if triggered != expected]
    triggered = not expected if wrong else expected
    where = f" in session {', '.join(wrong)} of {len(seen)}" if wrong and len(seen) > 1 else ""
    evidence = f"skill was {'' if triggered else 'not '}triggered{where}; expected {str(expected).lower()}"
    return Check("skill_triggered", not wrong, evidence)


def _match_arguments(claim: CallArgs, calls: Sequence[ToolCall]) -> tuple[bool, str]:
    wanted = f"{'equals' if claim.exact else 'contains'} {clip(_json(claim.arguments))}"
    seen = [call.arguments for call in calls if call.name == claim.tool]
    if not seen:
        return False, f"{claim.tool} was never called, so no call matched {wanted}"
    matched = [arguments_match(claim.arguments, arguments, exact=claim.exact) for arguments in seen]
    if claim.every:
        if all(matched):
            return True, f"every call to {claim.tool} matched {wanted}"
        index = matched.index(False)
        call = f"call {index + 1} of {len(seen)} to {claim.tool}"
        return False, f"{call} did not match {wanted}; arguments seen: {clip(_json(seen[index]))}"
    if any(matched):
        return True, f"call {matched.index(True) + 1} of {len(seen)} to {claim.tool} matched {wanted}"
    return False, f"no call to {claim.tool} matched {wanted}; arguments seen: {listing([*map(_json, seen)])}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

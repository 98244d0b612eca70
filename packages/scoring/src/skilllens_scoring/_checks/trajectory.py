"""Claims about the tools that the agent called."""

import json
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from skilllens_records import CANDIDATE, Check, Score
from skilllens_schema import Assertion, CallArgs, Trajectory
from skilllens_schema._internal import NO_SKILL, arguments_match, clip, listing, rejections

from .assertions import decide_each
from .calls import Calls
from .evidence import Observed
from .routes import check_choice, claim_of, loaded_in, own_name
from .tally import tally

_CANNOT_TELL = (
    "skill_triggered could not be decided: this runner cannot tell whether the skill was triggered; "
    "choose another with --runner"
)


async def score_trajectory(claims: Trajectory | None, observed: Observed) -> Score:
    """Check the calls of all sessions, in order. A tool that ran and failed was still called."""
    if claims is None:
        return tally("trajectory", ())
    calls = observed.calls
    of_actions, undecided = await _check_actions(claims, observed)
    checks = [*_check_names(claims, calls), *of_actions]
    if claims.skill_triggered is not None:
        if check := _check_trigger(observed):
            checks.append(check)
        else:
            undecided.append(_CANNOT_TELL)
    for index, claim in enumerate(claims.call_args):
        checks.append(Check(f"call_args[{index}]", *_match_arguments(claim, calls)))
    return tally("trajectory", checks, undecided)


async def _check_actions(claims: Trajectory, observed: Observed) -> tuple[list[Check], list[str]]:
    bans = {f"never[{index}]": step for index, step in enumerate(claims.never)}
    assertions = {
        **{
            f"did[{index}]": Assertion("did", options={"call": step}) for index, step in enumerate(claims.did)
        },
        **{id: Assertion("did", options={"call": step}, negated=True) for id, step in bans.items()},
        **(
            {"in_order": Assertion("in-order", options={"calls": claims.in_order})} if claims.in_order else {}
        ),
    }
    checks, undecided = await decide_each(assertions, observed)
    for position, check in enumerate(checks):
        if step := bans.get(check.id):
            unseen = step.blind_spot(observed.calls) if check.passed else ""
            checks[position] = replace(check, evidence=check.evidence.replace("not did", "never", 1) + unseen)
    return checks, undecided


def _check_names(claims: Trajectory, calls: Calls) -> Iterator[Check]:
    names = [each.call.name for each in calls]
    for tool in claims.called:
        used = any(each.counts_as(tool) for each in calls)
        rejected = rejections([each for each in calls if each.is_of(tool)])
        yield Check(f"called:{tool}", used, f"{tool} was {'called' if used else f'never called{rejected}'}")
    for tool in claims.forbidden:
        used = any(each.is_of(tool) for each in calls)
        evidence = f"forbidden tool {tool} was {'called' if used else 'not called'}"
        yield Check(f"forbidden:{tool}", not used, evidence)
    if claims.order:
        remaining = iter(calls)
        followed = all(any(each.counts_as(tool) for each in remaining) for tool in claims.order)
        verdict = "followed" if followed else f"not followed, got {listing(names)}{rejections(calls)}"
        yield Check("order", followed, f"order {' -> '.join(claims.order)} {verdict}")
    if claims.max_calls is not None:
        evidence = f"made {len(names)} tool call{'' if len(names) == 1 else 's'}, limit is {claims.max_calls}"
        yield Check("max_calls", len(names) <= claims.max_calls, evidence)


def _check_trigger(observed: Observed) -> Check | None:
    """`None` if the runner cannot tell."""
    case, trial, recording, _ = observed
    claim, loaded = claim_of(case, trial.skill_name), loaded_in(recording, trial.skill_name)
    seen = [session.skill_triggered for session in recording.sessions]
    if claim in (False, NO_SKILL) and any(session.skill_load_failed for session in recording.sessions):
        return Check(
            "skill_triggered", False, f"the agent tried to load the skill; expected {str(claim).lower()}"
        )
    if not seen or (
        None in seen and (isinstance(claim, bool) or (case.mode != "loaded" and trial.arm == CANDIDATE))
    ):
        return None
    if isinstance(claim, str):
        return check_choice(claim, loaded)
    check = _check_triggered(bool(claim), seen)
    winners = [name for name in loaded if name != own_name(trial.skill_name)]
    is_lost = claim and not check.passed and winners
    return (
        replace(check, evidence=f"{check.evidence}; the agent chose {listing(winners)}") if is_lost else check
    )


def _check_triggered(expected: bool, seen: Sequence[bool | None]) -> Check:
    wrong = [str(number) for number, triggered in enumerate(seen, 1) if triggered != expected]
    triggered = not expected if wrong else expected
    where = f" in session {', '.join(wrong)} of {len(seen)}" if wrong and len(seen) > 1 else ""
    evidence = f"skill was {'' if triggered else 'not '}triggered{where}; expected {str(expected).lower()}"
    return Check("skill_triggered", not wrong, evidence)


def _match_arguments(claim: CallArgs, calls: Calls) -> tuple[bool, str]:
    wanted = f"{'equals' if claim.exact else 'contains'} {clip(_json(claim.arguments))}"
    made = [each for each in calls if each.call.name == claim.tool]
    seen = [each.call.arguments for each in made]
    if not seen:
        return False, f"{claim.tool} was never called, so no call matched {wanted}"
    matched = [arguments_match(claim.arguments, arguments, exact=claim.exact) for arguments in seen]
    if claim.every and not all(matched):
        index = matched.index(False)
        call = f"call {index + 1} of {len(seen)} to {claim.tool}"
        return False, f"{call} did not match {wanted}; arguments seen: {clip(_json(seen[index]))}"
    for number, (each, matches) in enumerate(zip(made, matched, strict=True), 1):
        if matches and not each.rejection:
            which = "every call" if claim.every else f"call {number} of {len(seen)}"
            return True, f"{which} to {claim.tool} matched {wanted}"
    shown = listing([*map(_json, seen)])
    return False, f"no call to {claim.tool} matched {wanted}; arguments seen: {shown}{rejections(made)}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

"""Claims about the reply or a workspace file."""

from collections.abc import Sequence

import msgspec

from skilllens_records import Check, Recording, Score, ToolCall
from skilllens_schema import Assertion

from . import _files
from ._calls import Calls, call_problem, calls_unknown
from ._checks import Undecidable, clip, listing, tally
from ._reply import earlier_messages
from ._text_checks import is_ban, negated_if, problem_in_text


async def score_assertions(assertions: Sequence[Assertion], recording: Recording, calls: Calls) -> Score:
    """One check for each assertion, except those that cannot be decided."""
    checks, undecided = [], []
    for index, assertion in enumerate(assertions):
        check_id = f"{assertion.kind}[{index}]"
        try:
            problem = await _problem(assertion, recording, calls)
        except Undecidable as reason:
            undecided.append(f"{check_id} could not be decided: {reason}")
        else:
            evidence = f"{_label(assertion)} {problem or 'held'}"
            checks.append(
                Check(
                    check_id, problem is None, evidence, assertion.text, assertion.weight, assertion.required
                )
            )
    return tally("assertion", checks, undecided)


async def _problem(assertion: Assertion, recording: Recording, calls: Calls) -> str | None:
    """A file that is absent or is no text fails an assertion and its negation alike."""
    if assertion.calls:
        return await call_problem(assertion, recording, calls)
    if assertion.kind == "file-exists":
        found = any(_files.matches_deeply(f.path, assertion.value) for f in recording.produced)
        return negated_if(assertion, None if found else "did not hold")
    if assertion.file is None:
        earlier = earlier_messages(recording) if assertion.source == "reply" else ()
        problem = await problem_in_text(assertion, _source(assertion, recording), earlier)
        if assertion.source == "transcript" and not recording.calls_known and await is_ban(assertion):
            return problem or calls_unknown()
        return problem
    try:
        file = _files.find(assertion.file, recording.files)
        if assertion.kind == "file-produced":
            return negated_if(assertion, None)
        return await problem_in_text(assertion, _files.read_text(file))
    except _files.Missing as reason:
        return f"{reason}; workspace held {listing(sorted(f.path for f in recording.files))}"
    except _files.Unrecorded as reason:
        raise Undecidable(str(reason)) from None
    except _files.Unavailable as reason:
        return str(reason)


def _source(assertion: Assertion, recording: Recording) -> str:
    if assertion.source == "file-names":
        return "\n".join(file.path for file in recording.produced)
    if assertion.source == "transcript":
        events = (event for session in recording.sessions for event in session.events)
        return "\n".join(
            msgspec.json.encode(e).decode()
            for e in events
            if isinstance(e, ToolCall) or e.role == "assistant"
        )
    return recording.output


def _label(assertion: Assertion) -> str:
    takes_value = assertion.kind not in ("json-schema", "file-produced")
    arguments = [clip(repr(assertion.value))] if takes_value else []
    if assertion.calls:
        arguments = [call.names[0] for call in assertion.calls]
    if target := assertion.file:
        key = "file_glob=" if target.glob else "file=" if takes_value else ""
        arguments.append(f"{key}{_files.describe(target)!r}")
    return f"{'not ' if assertion.negated else ''}{assertion.kind}({', '.join(arguments) or 'output'})"

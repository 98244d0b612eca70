"""Claims about the reply or a workspace file."""

from collections.abc import Sequence
from typing import assert_never

import trio

from skilllens_records import Check, Recording, Score
from skilllens_schema import Assertion

from . import _files, _patterns
from ._checks import Undecidable, clip, listing, tally


async def score_assertions(assertions: Sequence[Assertion], recording: Recording) -> Score:
    """One check for each assertion, except those that cannot be decided."""
    checks, undecided = [], []
    for index, assertion in enumerate(assertions):
        check_id = f"{assertion.kind}[{index}]"
        try:
            problem = await _problem(assertion, recording)
        except Undecidable as reason:
            undecided.append(f"{check_id} could not be decided: {reason}")
        else:
            checks.append(Check(check_id, problem is None, f"{_label(assertion)} {problem or 'held'}"))
    return tally("assertion", checks, undecided)


async def _problem(assertion: Assertion, recording: Recording) -> str | None:
    if assertion.file is None:
        return await _problem_in_text(assertion, recording.output)
    try:
        file = _files.find(assertion.file, recording.files)
        if assertion.kind == "file-produced":
            return None
        return await _problem_in_text(assertion, _files.read_text(file))
    except _files.Missing as reason:
        return f"{reason}; workspace held {listing(sorted(f.path for f in recording.files))}"
    except _files.Unavailable as reason:
        return str(reason)


async def _problem_in_text(assertion: Assertion, text: str) -> str | None:
    match assertion.kind:
        case "contains":
            held = assertion.value in text
        case "not_contains":
            held = assertion.value not in text
        case "equals":
            held = text.strip() == assertion.value
        case "regex":
            held = await _patterns.search(assertion.value, text)
        case "json-schema":
            from ._json_schema import violation

            schema = assertion.json_schema or {}
            return await trio.to_thread.run_sync(violation, schema, text, abandon_on_cancel=True)
        case "file-produced":
            raise Undecidable("it names no file")
        case unknown:
            assert_never(unknown)
    return None if held else "did not hold"


def _label(assertion: Assertion) -> str:
    takes_value = assertion.kind not in ("json-schema", "file-produced")
    arguments = [clip(repr(assertion.value))] if takes_value else []
    if target := assertion.file:
        key = "file_glob=" if target.glob else "file=" if takes_value else ""
        arguments.append(f"{key}{_files.describe(target)!r}")
    return f"{assertion.kind}({', '.join(arguments) or 'output'})"

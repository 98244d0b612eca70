"""Claims about the reply or a workspace file."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import assert_never

import msgspec
import trio

from skilllens_records import Check, File, Recording, Score, ToolCall
from skilllens_schema import Assertion

from . import _files, _patterns
from ._calls import call_problem, within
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
            evidence = f"{_label(assertion)} {problem or 'held'}"
            checks.append(
                Check(
                    check_id, problem is None, evidence, assertion.text, assertion.weight, assertion.required
                )
            )
    return tally("assertion", checks, undecided)


async def _problem(assertion: Assertion, recording: Recording) -> str | None:
    """A file that cannot be read fails an assertion and its negation alike."""
    try:
        if assertion.calls:
            problem = await call_problem(assertion, recording)
        elif assertion.kind == "file-exists":
            found = any(_files.matches_deeply(f.path, assertion.value) for f in recording.produced)
            problem = None if found else "did not hold"
        elif assertion.file is None:
            problem = await _problem_in_text(assertion, _source(assertion, recording))
        else:
            problem = await _problem_in_file(assertion, _files.find(assertion.file, recording.files))
    except _files.Missing as reason:
        return f"{reason}; workspace held {listing(sorted(f.path for f in recording.files))}"
    except _files.Unavailable as reason:
        return str(reason)
    return (None if problem else "did not hold") if assertion.negated else problem


async def _problem_in_file(assertion: Assertion, file: File) -> str | None:
    if assertion.kind == "file-produced":
        return None
    return await _problem_in_text(assertion, _files.read_text(file))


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


def _has_value(text: str, claim: str) -> bool:
    """selftune's `json_path`: `key=expected` on the reply's top-level object."""
    key, equals, expected = claim.partition("=")
    start = text.find("{")
    for candidate in (text, text[start : text.find("}", start) + 1]):
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(candidate), dict):
                value = found.get(key)
                value = int(value) if isinstance(value, float) and value.is_integer() else value
                return bool(equals) and expected == (
                    "" if value is None else value if isinstance(value, str) else json.dumps(value)
                )
    return False


async def _problem_in_text(assertion: Assertion, text: str) -> str | None:
    match assertion.kind:
        case "contains":
            held = assertion.value in text
        case "not_contains":
            held = assertion.value not in text
        case "equals":
            held = text.strip() == assertion.value
        case "json-path":
            held = _has_value(text, assertion.value)
        case "regex" if assertion.times:
            found = await _patterns.count(assertion.value, text)
            return None if within(found, assertion.times) else f"matched {found} time(s)"
        case "regex":
            held = await _patterns.search(assertion.value, text)
        case "json-schema":
            from ._json_schema import violation

            schema = assertion.json_schema or {}
            return await trio.to_thread.run_sync(violation, schema, text, abandon_on_cancel=True)
        case "file-produced" | "file-exists" | "tool-used" | "tool-order":
            raise Undecidable("it names no file or tool")
        case unknown:
            assert_never(unknown)
    return None if held else "did not hold"


def _label(assertion: Assertion) -> str:
    takes_value = assertion.kind not in ("json-schema", "file-produced")
    arguments = [clip(repr(assertion.value))] if takes_value else []
    if assertion.calls:
        arguments = [call.names[0] for call in assertion.calls]
    if target := assertion.file:
        key = "file_glob=" if target.glob else "file=" if takes_value else ""
        arguments.append(f"{key}{_files.describe(target)!r}")
    return f"{'not ' if assertion.negated else ''}{assertion.kind}({', '.join(arguments) or 'output'})"

"""Whether an assertion holds of a text."""

import json
from collections.abc import Sequence

import trio
from msgspec.structs import replace

from skilllens_schema import Assertion

from . import _look_alikes, _patterns
from ._calls import within
from ._checks import Undecidable, clip

_MISSED = "did not hold"
_LOOK_ALIKES = "look-alike quotes, dashes and spaces"


async def problem_in_text(assertion: Assertion, text: str, earlier: Sequence[str] = ()) -> str | None:
    """Why the assertion fails, if it does. `earlier` is what the agent said before `text`."""
    if assertion.kind == "json-schema":
        return await _problem(assertion, text)
    if await is_ban(assertion):
        return await _broken_ban(assertion, text, () if _is_a_format(assertion) else earlier)
    return await _unmet_demand(assertion, text, earlier)


async def is_ban(assertion: Assertion) -> bool:
    """A check that silence would meet is a ban, however it is written."""
    return await _problem(assertion, "") is None


def _is_a_format(ban: Assertion) -> bool:
    """A pattern that rules nothing out by name says what the reply must look like, and may merely allow none."""
    is_plain_pattern = ban.kind == "regex" and not (ban.negated or ban.times)
    return is_plain_pattern and not any(sign in ban.value for sign in ("(?!", "(?<!", "[^"))


async def _broken_ban(ban: Assertion, text: str, earlier: Sequence[str]) -> str | None:
    """A ban covers all that the user read."""
    for index, said in enumerate((text, *earlier)):
        problem = await _problem(ban, said)
        if not problem and await _problem_as_typed(ban, said, otherwise=None):
            problem = f"{_MISSED}, with {_LOOK_ALIKES} read as plain ones"
        if problem:
            return f"{problem}; before its last message the agent said {clip(said)!r}" if index else problem
    return None


async def _unmet_demand(demand: Assertion, text: str, earlier: Sequence[str]) -> str | None:
    if (problem := await _problem(demand, text)) is None:
        return None
    if await _problem_as_typed(demand, text, otherwise=problem) is None:
        value = _look_alikes.composed(demand.value)
        # Whoever writes a typographic character into a value may be testing for just that one.
        # In a file, a program may read it.
        if _as_typed(demand).value == value and demand.file is None:
            return None
        return f"{problem}, but nearly: the text differs from {value!a} only in {_LOOK_ALIKES}"
    for said in earlier:
        if await _problem(demand, said) is None:
            return f"{problem} of the last message, which is the reply; it holds of an earlier one"
    return problem


async def _problem_as_typed(assertion: Assertion, text: str, *, otherwise: str | None) -> str | None:
    """The problem once look-alikes are made plain, or `otherwise` if that does not apply."""
    if assertion.exact or not _look_alikes.has_words(assertion.value, is_pattern=assertion.kind == "regex"):
        return otherwise
    typed, plain = _as_typed(assertion), _look_alikes.plain(text)
    return otherwise if (typed, plain) == (assertion, text) else await _problem(typed, plain)


def _as_typed(assertion: Assertion) -> Assertion:
    make_plain = _look_alikes.plain_pattern if assertion.kind == "regex" else _look_alikes.plain
    return replace(assertion, value=make_plain(assertion.value))


async def _problem(assertion: Assertion, text: str) -> str | None:
    return negated_if(assertion, await _problem_of_kind(assertion, text))


def negated_if(assertion: Assertion, problem: str | None) -> str | None:
    """The problem of an assertion, given that of the same assertion without its negation."""
    if not assertion.negated:
        return problem
    return None if problem else _MISSED


async def _problem_of_kind(assertion: Assertion, text: str) -> str | None:
    match assertion.kind:
        case "contains":
            held = assertion.value in text
        case "not_contains":
            held = assertion.value not in text
        case "equals":
            held = text.strip() == assertion.value.strip()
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
        case _:
            raise Undecidable("it names no file or tool")
    return None if held else _MISSED


def _has_value(text: str, claim: str) -> bool:
    """selftune's `json_path`: `key=expected` on the first object in the reply."""
    key, equals, expected = claim.partition("=")
    try:
        value = json.JSONDecoder().raw_decode(text, text.index("{"))[0].get(key)
    except (ValueError, RecursionError):
        return False
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value)
    return bool(equals) and value == expected

"""Unit tests that a model drafts, merged into those that a file already has."""

import json
import os
from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from skilllens_schema import InvalidInput, Skill, UserError, parse_evals

from ._drafting import Drafter, about, draft, each_like, sound
from ._files import check_writable, read_text, write_suite
from ._unit_tests import UnitAssertion, load_unit_tests
from ._usage.queries import as_query, folded

_MOST_TESTS = 10
_MOST_EXAMPLES = 20
_WRITE = """\
You write 5 to 10 unit tests for a skill of an AI agent. Each has a query in a user's words, a description of \
a good reply, and one or more assertions that any good reply is sure to meet, each with a description. Cover \
the main request and its edges. Follow the example queries if there are any, and repeat no existing query.

Assertions are case-sensitive. Their types, and what `value` is:
- contains, not_contains: a short exact phrase.
- regex: a JavaScript pattern without flags.
- json_path: `key=expected`, for a top-level key of a reply that is JSON.
- tool_called, tool_not_called: the name of a tool."""


class _Test(Struct):
    query: str
    description: str
    assertions: list[UnitAssertion]


class _Tests(Struct):
    tests: Annotated[list[Any], each_like(_Test)]


def add_unit_tests(
    path: Path, skill: Skill, drafter: Drafter, examples: Path | None = None
) -> tuple[int, int]:
    """Add drafted tests to the file, and say how many were added and how many entries it had.

    The queries in `examples` that should trigger are sent to the model, redacted.
    """
    check_writable(path, force=True)
    document: Any = {"skill_name": skill.name, "evals": []}
    if (before := _content(path)) is not None:
        load_unit_tests(path, skill)
        document = json.loads(before)
    is_array = isinstance(document, list)
    entries = document if is_array else document["evals"]
    existing = [str(entry.get("prompt") or entry.get("query") or "") for entry in entries]
    material = {
        "skill": about(skill),
        "example_queries": _positives(examples, skill) if examples else [],
        "existing_queries": [as_query(each) for each in existing[-_MOST_EXAMPLES:]],
    }
    tests = draft(drafter, _WRITE, material, _Tests, partial(_usable, existing))
    # An entry without an id is known by its position.
    taken = {str(entry.get("id", number)) for number, entry in enumerate(entries, 1)}
    ids = (n for n in count(len(entries) + 1) if taken.isdisjoint((str(n), f"drafted-{n}")))
    credit = {"tags": ["model-drafted"], "drafted_by": drafter.name}
    entries += [
        (_listed(test, number, skill) if is_array else _eval(test, number)) | credit
        for test, number in zip(tests, ids, strict=False)
    ]
    if _content(path) != before:
        raise UserError(f"{path} changed while the model worked, so it was left alone")
    if tests:
        write_suite(Path(os.path.realpath(path)), document, force=True)
    return len(tests), len(existing)


def _content(path: Path) -> str | None:
    return read_text(path) if os.path.lexists(path) else None


def _positives(path: Path, skill: Skill) -> list[str]:
    parsed = parse_evals(read_text(path), path, skill=skill)
    if parsed.value is None:
        raise InvalidInput(parsed.diagnostics)
    firing = (case for case in parsed.value if case.trajectory and case.trajectory.skill_triggered is True)
    return [as_query(case.prompts[0]) for case in firing][:_MOST_EXAMPLES]


def _usable(existing: Sequence[str], reply: _Tests) -> list[_Test]:
    valid = {folded(test.query): test for test in sound(reply.tests, _Test) if _loads(test)}
    if not valid:
        raise ValueError("it has no test with a query and valid assertions")
    known = set(map(folded, existing))
    return [test for key, test in valid.items() if key not in known][:_MOST_TESTS]


def _loads(test: _Test) -> bool:
    parsed = parse_evals(msgspec.json.encode({"evals": [_eval(test, 1)]}).decode(), "evals.json")
    return bool(test.assertions) and not parsed.diagnostics


def _eval(test: _Test, number: int) -> dict[str, Any]:
    return {
        "id": number,
        "prompt": test.query,
        "expected_output": test.description,
        "assertions": [each.description for each in test.assertions if each.description.strip()],
        "selftune_assertions": test.assertions,
    }


def _listed(test: _Test, number: int, skill: Skill) -> dict[str, Any]:
    return {
        "id": f"drafted-{number}",
        "skill_name": skill.name,
        "query": test.query,
        "description": test.description,
        "assertions": test.assertions,
    }

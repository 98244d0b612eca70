"""Unit tests: a query, and mechanical assertions on the reply."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from skilllens_schema import Case, InvalidInput, Skill, UserError, parse_evals

from ._files import read_text


class UnitAssertion(Struct, frozen=True, omit_defaults=True):
    type: Literal["contains", "not_contains", "regex", "tool_called", "tool_not_called", "json_path"]
    value: str
    description: str = ""


class UnitTest(Struct, frozen=True):
    """A test as its file has it, and as the case that the engine runs."""

    assertions: tuple[UnitAssertion, ...]
    case: Case


class _Listed(Struct):
    id: str
    skill_name: str
    query: str
    assertions: Annotated[list[UnitAssertion], msgspec.Meta(min_length=1)]
    timeout_ms: float | None = None
    tags: list[str] = []


class _Eval(Struct):
    id: int | float | str | None = None
    prompt: str | None = None
    files: Any = None
    selftune_assertions: list[UnitAssertion] = []
    tags: list[str] = []


class _Evals(Struct):
    evals: list[_Eval]


def load_unit_tests(path: Path, skill: Skill | None = None) -> list[UnitTest]:
    """The tests in an array of them or in an `evals.json`. One malformed entry raises `UserError`."""
    text = read_text(path)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        # Refuses the lone surrogates that JSON can spell and no file can hold.
        msgspec.json.encode(document)
        written = list(_entries(document))
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"{path} is not a valid unit-test file, so none of it was used: {error}") from error
    # The loader finds bad patterns, and says where they are.
    if written and (whole := parse_evals(text, path.with_suffix(".json"), skill=skill)).value is None:
        raise InvalidInput(whole.diagnostics)
    if repeated := [name for name, uses in Counter(each.id for each in written).items() if uses > 1]:
        raise UserError(f"{path}: two tests have the id {repeated[0]!r}, so no test ran")
    return _as_tests(written, path, skill) if written else []


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Only a key's last value would be read, and a merge would lose the others."""
    if len(table := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key!r} twice")
    return table


def _as_tests(written: list[_Eval], path: Path, skill: Skill | None) -> list[UnitTest]:
    """Without the statements that need a judge."""
    parsed = parse_evals(
        msgspec.json.encode(_Evals(written)).decode(), path.with_name("evals.json"), skill=skill
    )
    if parsed.value is None:
        raise UserError(f"{path}: {'; '.join(each.message for each in parsed.diagnostics)}")
    return [
        UnitTest(tuple(each.selftune_assertions), replace(case, name=str(each.id)))
        for each, case in zip(written, parsed.value, strict=True)
    ]


def _entries(document: object) -> Iterator[_Eval]:
    if isinstance(document, list):
        for test in msgspec.convert(document, list[_Listed]):
            yield _Eval(test.id, test.query, None, test.assertions, test.tags)
        return
    for number, entry in enumerate(msgspec.convert(document, _Evals).evals, 1):
        if entry.selftune_assertions:
            if entry.prompt is None:
                raise ValueError(f"case {number} has no `prompt`")
            yield replace(entry, id=f"eval-{number}" if entry.id is None else str(entry.id))

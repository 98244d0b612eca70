"""promptfoo's assertions."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from ..._model.case import Assertion, Budget, Criterion
from ..._parsing.reader import Fields
from ..._parsing.tree import Node
from ..._parsing.validity import read_schema
from .. import building, expressions
from ..building import Check, text_check, translated
from ..foreign import ForeignReader, listed
from ..patterns import from_javascript
from ..recognise import top_of

Render = Callable[[Node], str]
"""Gives a value as text: the file that it names, with the test's variables filled in."""

_KEYS = (
    "type",
    "value",
    "weight",
    "threshold",
    "metric",
    "provider",
    "config",
    "description",
    "transform",
    "assert",
)
_CONTAINS = re.compile(r"(i?)contains(?:-(any|all))?")
_EXPRESSIONS = {"javascript": expressions.from_javascript, "python": expressions.from_python}


def read_assertion(reader: ForeignReader, node: Node, render: Render) -> Iterator[Check]:
    fields = reader.known(node, "an assertion", _KEYS, ("type",))
    written = reader.text(fields.get("type"), "`type`")
    kind, negated = written.removeprefix("not-"), written.startswith("not-")
    weight = reader.number(fields.get("weight"), "`weight`")
    # One of weight 0 always passes.
    if weight == 0:
        return
    checks = [] if "transform" in fields else list(_checks(reader, kind, negated, fields, render))
    if not checks:
        reader.cannot_check(
            node, f"an assertion of type {written!r}{' with `transform`' * ('transform' in fields)}"
        )
    for check in checks:
        yield check if isinstance(check, Budget) else replace(check, weight=(weight or 1) / len(checks))


def _checks(
    reader: ForeignReader, kind: str, negated: bool, fields: Fields, render: Render
) -> Iterator[Check]:
    value, threshold = fields.get("value"), reader.number(fields.get("threshold"), "`threshold`")
    if kind in ("llm-rubric", "g-eval", "model-graded-closedqa") and value:
        mark = 0.7 if kind == "g-eval" and threshold is None else threshold
        lines = [render(each) for each in listed(value)]
        text = (
            lines[0]
            if len(lines) == 1
            else "\n".join(["Score the mean of these.", *(f"- {line}" for line in lines)])
        )
        if mark is None or not negated:
            yield Criterion(text, negated, graded=mark is not None, pass_mark=1.0 if mark is None else mark)
    elif kind in ("cost", "latency") and threshold is not None and not negated:
        yield Budget(max_cost_usd=threshold) if kind == "cost" else Budget(max_latency_ms=round(threshold))
    elif kind == "skill-used" and value:
        if names := skills_named(value):
            yield building.all_of(replace(building.skill_used(name), negated=negated) for name in names)
    elif claim := _claim(reader, kind, value, render):
        yield building.negation(claim) if negated else claim


def skills_named(value: Node) -> list[str]:
    """Empty if it asks for more than that they were used."""
    entries = [top_of(each) or {"name": each} for each in listed(value)]
    if any(each.keys() != {"name"} or not isinstance(each["name"].value, str) for each in entries):
        return []
    return [str(each["name"].value) for each in entries]


def _claim(reader: ForeignReader, kind: str, value: Node | None, render: Render) -> Assertion | None:
    if kind == "is-json" and (value is None or top_of(value)):
        return Assertion(
            "json-schema", options={"json_schema": read_schema(reader, value, "`value`") if value else {}}
        )
    if value is None:
        return None
    if contains := _CONTAINS.fullmatch(kind):
        return _contains(contains, value, render)
    match kind:
        case "equals" if not isinstance(value.value, str):
            return Assertion("json-schema", options={"json_schema": {"const": value.data()}})
        case "equals":
            return text_check("equals", render(value))
        case "starts-with":
            return text_check("regex", rf"\A{re.escape(render(value))}")
        case "regex":
            return text_check("regex", translated(reader, value, from_javascript, render(value)))
        case "javascript" | "python" if isinstance(value.value, str):
            return _EXPRESSIONS[kind](render(value) if "{{" in value.value else value.value, "last-message")
    return None


def _contains(kind: re.Match[str], value: Node, render: Render) -> Assertion | None:
    phrases = [render(each) for each in listed(value)]
    if kind[2] and isinstance(value.value, str):
        phrases = [phrase.strip() for phrase in phrases[0].split(",")]
    claims = [text_check("contains", phrase, ignore_case=bool(kind[1])) for phrase in phrases]
    return (building.any_of if kind[2] == "any" else building.all_of)(claims) if claims else None

"""The checks of a case in `evals.json`: statements for the judge, and mechanical assertions."""

from msgspec.structs import replace

from .._diagnostics import nearest
from .._model.case import Assertion, Criterion, FileTarget, Rubric
from .._parsing.reader import Fields
from .._parsing.tree import Node
from .._parsing.validity import check_phrase
from .building import all_of, any_of, negation
from .dialects import CASE, JUDGED_TYPES, STATEMENT, TYPES
from .foreign import ForeignReader, as_prose, every_key, first, listed, under

_STATEMENT_KEYS = every_key(STATEMENT)
_NEED_A_FILE = ("file_contains", "file_not_contains")
_MECHANICAL_LISTS = {
    "phrases": "contains",
    "banned_phrases": "not_contains",
    "patterns": "regex",
    "banned_patterns": "not_regex",
}


def read_checks(
    reader: ForeignReader, fields: Fields, *, is_unit_test: bool
) -> tuple[tuple[Assertion, ...], Rubric | None]:
    behavior = under(fields, CASE["behavior"])
    described = [
        *under(fields, CASE["expected"]),
        *(node for node in behavior if not isinstance(node.value, list)),
    ]
    expected = "\n\n".join(filter(None, map(as_prose, described)))
    stated = listed(
        *under(fields, CASE["statements"]), *(node for node in behavior if isinstance(node.value, list))
    )
    checks = [_selftune(reader, node) if is_unit_test else _statement(reader, node) for node in stated]
    checks += [_selftune(reader, node) for node in listed(*under(fields, CASE["mechanical"]))]
    checks += [Criterion(as_prose(node), negated=True) for node in listed(*under(fields, CASE["vetoes"]))]
    for meaning, kind in _MECHANICAL_LISTS.items():
        # `"required": true` marks the case, and is no phrase.
        for node in listed(
            *(each for each in under(fields, CASE[meaning]) if each.value not in ("true", "false"))
        ):
            # Beside `veto`, a `required` list holds statements and not phrases.
            is_statement = meaning == "phrases" and "veto" in fields
            checks.append(_statement(reader, node) if is_statement else _listed_item(reader, node, kind))
    scripts = filter(None, map(as_prose, under(fields, CASE["script"])))
    checks += [Criterion(f"The agent ran the script {name}.") for name in scripts if stated]
    assertions = tuple(check for check in checks if isinstance(check, Assertion))
    criteria = tuple(dict.fromkeys(check for check in checks if isinstance(check, Criterion)))
    if expected and not criteria and not assertions:
        criteria = (Criterion(f"The result is as expected: {expected}"),)
    return assertions, Rubric(criteria, expected, transcript=True, produced=True) if criteria else None


def _statement(reader: ForeignReader, node: Node) -> Assertion | Criterion | None:
    if not isinstance(node.value, dict):
        return Criterion(reader.words(node, "a statement"))
    fields = reader.known(node, "an assertion", _STATEMENT_KEYS)
    text = reader.text(first(fields, STATEMENT["text"]), "the text of an assertion").strip()
    kind, operand = (
        reader.text(first(fields, STATEMENT["type"]), "`type`").replace("-", "_"),
        first(fields, STATEMENT["operand"]),
    )
    file = first(fields, STATEMENT["file"])
    if kind == "file_exists":
        operand, file = operand or file, None
    if kind in JUDGED_TYPES and operand:
        text = text or as_prose(operand)
    operands = listed(operand)
    is_mechanical = kind in TYPES and operands and all(isinstance(each.value, str) for each in operands)
    if is_mechanical and (file or kind not in _NEED_A_FILE):
        source = "transcript" if kind.startswith("transcript") else "reply"
        parts = (
            replace(_mechanical(reader, kind, each), file=_target(kind, file), source=source)
            for each in operands
        )
        claim = replace((any_of if kind.endswith("_any") else all_of)(parts), text=text)
        return (
            negation(claim) if reader.text(fields.get("expect"), "`expect`") in ("absent", "false") else claim
        )
    if text and operands and kind not in JUDGED_TYPES:
        text += f" ({kind or 'value'}: {', '.join(map(as_prose, operands))})"
    if not text:
        reader.unusable(
            node,
            "unknown-check",
            f"an assertion{kind and f' of type {kind!r}'} has no text, and cannot be decided",
        )
    return Criterion(text) if text else None


def _target(kind: str, file: Node | None) -> FileTarget | None:
    reads_text = TYPES[kind][0] not in ("tool-used", "file-exists")
    return FileTarget((as_prose(file),)) if file and reads_text else None


def _selftune(reader: ForeignReader, node: Node) -> Assertion | None:
    fields = reader.known(node, "an assertion", _STATEMENT_KEYS, ("type", "value"))
    kind = reader.text(fields.get("type"), "`type`")
    if "type" in fields and kind not in TYPES:
        reader.error(
            fields["type"], "bad-value", f"there is no assertion type {kind!r}", nearest(kind, TYPES)
        )
    if kind not in TYPES or "value" not in fields:
        return None
    file = first(fields, STATEMENT["file"])
    if kind in _NEED_A_FILE and not file:
        reader.unusable(node, "missing-key", f"an assertion of type {kind!r} names no `file`")
    return replace(
        _mechanical(reader, kind, fields["value"], javascript=True),
        file=_target(kind, file),
        text=reader.text(fields.get("description"), "`description`") or f"{kind}: {fields['value'].value}",
    )


def _listed_item(reader: ForeignReader, node: Node, kind: str) -> Assertion:
    if isinstance(node.value, dict) and "regex" in node.value:
        return _mechanical(reader, "not_regex" if kind.startswith("not_") else "regex", node.value["regex"])
    return _mechanical(reader, kind, node)


def _mechanical(reader: ForeignReader, name: str, operand: Node, *, javascript: bool = False) -> Assertion:
    (kind, negated), value = TYPES[name], reader.sought(operand, "the value of an assertion")
    if not operand.value and kind != "equals":
        reader.warn(operand, "empty-check", f"{name} with an empty value gives the same result for any text")
    if kind == "regex":
        value = reader.pattern(
            operand,
            value,
            "" if javascript or "(?<" in value.replace("(?<=", "").replace("(?<!", "") else None,
        )
    elif kind == "file-exists":
        reader.check_path(operand, value)
    else:
        check_phrase(reader, operand, value)
    return Assertion(kind, value, {"or_named": True} if kind == "tool-used" else {}, negated=negated)

"""skill-eval's `cases.yaml`: weighted criteria and anti-criteria, of which only a critical miss fails."""

from pathlib import Path

from .._model.case import Case, Criterion, Rubric
from .._parsing.tree import Node
from .dialects import CASE
from .foreign import ForeignReader, as_prose, listed, under
from .recognise import entries_have
from .weights import read_weight

KEYS = ("scenario", "mock_input", "anti_expected")
_CASE_KEYS = (*KEYS, "name", "description", "type", "expected", "tags")


def recognises(root: Node, path: Path) -> bool:
    return entries_have(root, set(KEYS)) and not entries_have(root, set(CASE["prompt"]))


def read(reader: ForeignReader, root: Node) -> None:
    if reader.takes(reader.ties.usual(), root):
        for node in reader.items(root, "the file"):
            reader.finish(node, _read_case(reader, node))


def _read_case(reader: ForeignReader, node: Node) -> Case:
    fields = reader.known(node, "a case", _CASE_KEYS, ("name",))
    prompt = "\n\n".join(filter(None, map(as_prose, under(fields, ("scenario", "mock_input")))))
    criteria = (
        *(_criterion(reader, each, negated=False) for each in listed(fields.get("expected"))),
        *(_criterion(reader, each, negated=True) for each in listed(fields.get("anti_expected"))),
    )
    if not prompt:
        reader.error(node, "missing-key", "a case needs `scenario` or `mock_input`", "add one")
    if not criteria:
        reader.error(node, "no-checks", "a case needs criteria", "list them under `expected`")
    elif not any(criterion.required for criterion in criteria):
        reader.warn(node, "no-checks", "no criterion is critical, so this case cannot fail")
    kind = reader.text(fields.get("type"), "`type`", "capability")
    # Only the criteria say whether the skill should activate, so the judge is told whether it did.
    is_trigger = kind.strip().lower() == "trigger"
    return Case(
        name=reader.words(fields.get("name"), "`name`"),
        prompts=(prompt,),
        tags=(kind, *map(as_prose, listed(fields.get("tags")))),
        mode="offered" if is_trigger else "loaded",
        judge=Rubric(criteria, activation=is_trigger),
    )


def _criterion(reader: ForeignReader, node: Node, *, negated: bool) -> Criterion:
    fields = {"criterion": node}
    if isinstance(node.value, dict):
        fields = reader.known(node, "a criterion", ("criterion", "weight"), ("criterion",))
    text = reader.words(fields.get("criterion"), "`criterion`")
    return Criterion(text, negated, **read_weight(reader, fields.get("weight"), words_only=True))

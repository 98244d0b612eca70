"""How much a check counts, as a number or as one of skill-eval's words."""

from typing import TypedDict

from .._parsing.reader import Reader
from .._parsing.tree import Node

_WORDS = ("critical", "important", "nice-to-have")


class Weight(TypedDict, total=False):
    weight: float
    required: bool


def read_weight(reader: Reader, node: Node | None, *, words_only: bool = False) -> Weight:
    if node is None:
        return {}
    if words_only or (isinstance(node.value, str) and node.value[:1].isalpha()):
        return {"required": reader.choice(node, "`weight`", _WORDS) in (None, "critical")}
    number = reader.number(node, "`weight`")
    return {} if number is None else {"weight": number}

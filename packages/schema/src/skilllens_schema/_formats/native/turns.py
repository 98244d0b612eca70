"""The turns of a conversation, each with its own checks."""

from ..._model.case import Turn
from ..._model.surroundings import MAX_USER_TURNS
from ..._parsing.reader import Reader
from ..._parsing.tree import Node
from .assertions import read_assertions
from .files import Targets
from .rubric import read_rubric
from .trajectory import read_trajectory


def read_turns(reader: Reader, node: Node | None, *, offered: bool) -> tuple[Turn, ...]:
    items = reader.items(node, "`turns`")
    if node and isinstance(node.value, list) and not 0 < len(items) <= MAX_USER_TURNS:
        reader.error(node, "bad-value", f"`turns` takes from 1 to {MAX_USER_TURNS} messages")
    return tuple(_read_turn(reader, item, offered) for item in items)


def _read_turn(reader: Reader, node: Node, offered: bool) -> Turn:
    fields = {"say": node}
    if isinstance(node.value, dict):
        fields = reader.fields(node, "a turn", ("say", "assertions", "trajectory", "judge"), ("say",))
    targets = Targets(reader, (), None, is_prepared=True)
    turn = Turn(
        reader.words(fields.get("say"), "what the user says"),
        read_assertions(reader, fields.get("assertions"), targets),
        read_trajectory(reader, fields.get("trajectory"), offered=offered),
        read_rubric(reader, fields.get("judge"), targets),
    )
    about_files = (each.kind == "file-exists" or each.source == "file-names" for each in turn.assertions)
    if targets.named or any(about_files) or (turn.judge and turn.judge.produced):
        message = "files are recorded only at the end, so a turn's check cannot see them"
        reader.error(node, "conflict", message, "move the check to the case, or use `trajectory`")
    return turn

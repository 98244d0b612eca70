"""What the judge decides."""

import re

from ..._model.case import MAX_VOTES, Criterion, FileTarget, Rubric
from ..._parsing.reader import Reader
from ..._parsing.tree import Node
from ..weights import read_weight
from .files import Targets

_KEYS = ("rubric", "expected", "artifacts", "transcript", "produced", "activation", "pass_share", "votes")
_MOCK_DATA = re.compile(
    r"\b(?:mock(?:ed)?\s+(?:data|response|result|return|value|output|tool)s?"
    r"|(?:tool|mock)(?:['\u2019]s|s['\u2019])?\s+(?:returned|returns|(?:response|result|output|value)s?|data)"
    r"|returned\s+by\s+the\s+(?:tool|mock)s?)\b",
    re.IGNORECASE,
)
_TOOL_USE = re.compile(
    r"\b(?:call|invok)(?:e|s|es|ed|ing)?\s+(?:the\s+|any\s+|a\s+)?(?:\S+\s+)?tools?\b|\btool\s+calls?\b",
    re.IGNORECASE,
)


def read_rubric(reader: Reader, node: Node | None, targets: Targets) -> Rubric | None:
    if node is None:
        return None
    fields = reader.fields(node, "`judge`", _KEYS, ("rubric",))
    transcript = bool(reader.flag(fields.get("transcript"), "`transcript`"))
    lines = fields.get("rubric")
    if lines and lines.value == []:
        reader.error(lines, "empty-check", "`rubric` is empty", "add a statement, or remove `judge`")
    votes = reader.integer(fields.get("votes"), "`votes`", 1, MAX_VOTES)
    if votes and votes % 2 == 0:
        reader.error(fields["votes"], "bad-value", "an even number of votes can tie", "make it odd")
    artifacts = reader.items(fields.get("artifacts"), "`artifacts`")
    return Rubric(
        criteria=tuple(_read_criterion(reader, line, transcript) for line in reader.items(lines, "`rubric`")),
        expected=reader.text(fields.get("expected"), "`expected`"),
        artifacts=tuple(_read_artifact(reader, item, targets) for item in artifacts),
        transcript=transcript,
        produced=bool(reader.flag(fields.get("produced"), "`produced`")),
        activation=bool(reader.flag(fields.get("activation"), "`activation`")),
        pass_share=reader.number(fields.get("pass_share"), "`pass_share`", 0, 1),
        votes=votes,
    )


def _read_criterion(reader: Reader, node: Node, transcript: bool) -> Criterion:
    fields = {"criterion": node}
    if isinstance(node.value, dict):
        fields = reader.fields(
            node, "a rubric line", ("criterion", "weight", "negate", "pass_mark"), ("criterion",)
        )
    text = reader.words(fields.get("criterion"), "a rubric statement")
    if not transcript and (phrase := _MOCK_DATA.search(text)):
        reader.error(
            node,
            "unseen-tool-data",
            f"this statement speaks of {phrase[0]!r}, which the judge is not shown",
            "add `transcript: true` under `judge`, or state the expected value itself",
        )
    elif not transcript and (phrase := _TOOL_USE.search(text)):
        message = f"this statement speaks of {phrase[0]!r}, but the judge is not shown the tool calls"
        reader.warn(
            node, "unseen-tool-data", message, "add `transcript: true` under `judge`, or use `trajectory`"
        )
    negated = bool(reader.flag(fields.get("negate"), "`negate`"))
    mark = reader.number(fields.get("pass_mark"), "`pass_mark`", 0, 1)
    if negated and mark is not None:
        reader.error(node, "conflict", "a rubric line has both `negate` and `pass_mark`", "keep one")
    return Criterion(
        text,
        negated,
        mark is not None,
        1.0 if mark is None else mark,
        **read_weight(reader, fields.get("weight")),
    )


def _read_artifact(reader: Reader, node: Node, targets: Targets) -> FileTarget:
    if not isinstance(node.value, dict):
        return targets.path(node)
    pattern = reader.fields(node, "an artifact", ("glob",), ("glob",)).get("glob")
    return targets.glob(pattern) if pattern else FileTarget(())

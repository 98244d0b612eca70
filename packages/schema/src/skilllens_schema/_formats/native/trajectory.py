"""Claims about tool calls, and budgets."""

from ..._checks.actions import Step
from ..._checks.options import read_step
from ..._model.case import Budget, CallArgs, Trajectory
from ..._parsing.reader import Fields, Reader
from ..._parsing.tree import Node

_KEYS = (
    "called",
    "forbidden",
    "order",
    "max_calls",
    "skill_triggered",
    "call_args",
    "did",
    "never",
    "in_order",
)
_NO_CLAIMS, _NO_LIMITS = Trajectory(), Budget()


def read_trajectory(reader: Reader, node: Node | None, *, offered: bool) -> Trajectory | None:
    if node is None:
        return None
    fields = reader.fields(node, "`trajectory`", _KEYS)
    wanted = _read_triggered(reader, fields.get("skill_triggered"))
    if isinstance(wanted, bool) and not offered:
        message = "`skill_triggered` means nothing when the skill is always loaded"
        reader.error(node.key("skill_triggered"), "needs-offered", message, "add `mode: offered` to the case")
    entries = (_read_call_args(reader, item) for item in reader.items(fields.get("call_args"), "`call_args`"))
    claims = Trajectory(
        called=tuple(dict.fromkeys(reader.texts(fields.get("called"), "`called`"))),
        forbidden=tuple(dict.fromkeys(reader.texts(fields.get("forbidden"), "`forbidden`"))),
        order=reader.texts(fields.get("order"), "`order`"),
        max_calls=reader.integer(fields.get("max_calls"), "`max_calls`"),
        skill_triggered=wanted,
        call_args=tuple(entries),
        did=_read_steps(reader, fields, "did"),
        never=_read_steps(reader, fields, "never"),
        in_order=_read_steps(reader, fields, "in_order"),
    )
    return None if claims == _NO_CLAIMS else claims


def _read_triggered(reader: Reader, node: Node | None) -> bool | str | None:
    truth = Reader(reader.path, []).flag(node, "")
    return reader.words(node, "`skill_triggered`").strip() if node and truth is None else truth


def _read_steps(reader: Reader, fields: Fields, key: str) -> tuple[Step, ...]:
    return tuple(
        read_step(reader, item, f"an item of `{key}`") for item in reader.items(fields.get(key), f"`{key}`")
    )


def _read_call_args(reader: Reader, node: Node) -> CallArgs:
    before = len(reader.problems)
    fields = reader.fields(
        node, "an entry of `call_args`", ("tool", "contains", "equals", "every"), ("tool",)
    )
    given = [key for key in ("contains", "equals") if key in fields]
    if len(given) != 1 and len(reader.problems) == before:
        reader.error(
            node,
            "conflict",
            "an entry of `call_args` needs exactly one matcher",
            "give `contains` or `equals`",
        )
    arguments = reader.data(fields[given[0]], f"`{given[0]}`") if given else None
    if given == ["contains"] and arguments == {}:
        reader.error(
            fields["contains"], "empty-check", "an empty `contains` matches every call", "use `called`"
        )
    return CallArgs(
        reader.words(fields.get("tool"), "`tool`"),
        arguments or {},
        exact=given == ["equals"],
        every=bool(reader.flag(fields.get("every"), "`every`")),
    )


def read_budget(reader: Reader, node: Node | None) -> Budget | None:
    if node is None:
        return None
    fields = reader.fields(node, "`budget`", ("max_tokens", "max_cost_usd", "max_latency_ms"))
    budget = Budget(
        reader.integer(fields.get("max_tokens"), "`max_tokens`"),
        reader.number(fields.get("max_cost_usd"), "`max_cost_usd`"),
        reader.integer(fields.get("max_latency_ms"), "`max_latency_ms`"),
    )
    return None if budget == _NO_LIMITS else budget

"""A trial as other tools' trace formats have it: events grouped into replies, and only what was measured."""

from dataclasses import dataclass, field

from skilllens_records import Message, Outcome, Recording, Score, Session, ToolCall, Trial

_REASONING = "reasoning: "


@dataclass
class Reply:
    """What the agent said and called in one go."""

    turn: int
    at_ms: int
    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    stand_ins: list[ToolCall] = field(default_factory=list)
    """What the commands of its calls reached."""
    tokens: int | None = None
    cost_usd: float | None = None


def replies(trial: Trial, session: Session) -> list[Message | Reply]:
    """The session in order. No `Message` in it is the agent's."""
    # A product's figure covers a whole turn, so it says nothing of the reply that it lies on.
    is_counted = not trial.runner.product and any(event.tokens for event in session.events)
    grouped: list[Message | Reply] = []
    for event in session.events:
        is_reasoning = (
            isinstance(event, Message) and event.role == "note" and event.text.startswith(_REASONING)
        )
        if isinstance(event, Message) and event.role != "assistant" and not is_reasoning:
            grouped.append(event)
            continue
        reply = grouped[-1] if grouped else None
        if not isinstance(reply, Reply) or not _continues(reply, event, is_counted):
            grouped.append(reply := Reply(event.turn, event.at_ms))
        if isinstance(event, ToolCall):
            (reply.stand_ins if event.is_stand_in else reply.calls).append(event)
        elif is_reasoning:
            reply.reasoning = event.text.removeprefix(_REASONING)
        else:
            reply.text = event.text
        if is_counted and event.tokens:
            reply.tokens, reply.cost_usd = event.tokens, event.cost_usd
    # A product may have no event for its answer.
    if session.output and not any(isinstance(each, Reply) and each.text for each in grouped):
        grouped.append(Reply(session.last_turn, last_ms(session), session.output))
    return grouped


def _continues(reply: Reply, event: Message | ToolCall, is_counted: bool) -> bool:
    if isinstance(event, Message):
        return event.role == "assistant" and not (
            reply.text or reply.calls or reply.stand_ins or reply.tokens
        )
    if event.is_stand_in:
        return True
    # The first event of each counted reply has its figure. Without figures, no two calls are known to be of one reply.
    return event.tokens is None if is_counted else not reply.calls


def last_ms(session: Session) -> int:
    return session.events[-1].at_ms if session.events else 0


def measured(recording: Recording) -> tuple[int | None, float | None]:
    """The trial's tokens and cost. Both start at 0, and stay there if no model answers."""
    tokens, cost = recording.usage.tokens, recording.usage.cost_usd
    return tokens or None, cost if tokens or cost else None


def given_scores(outcome: Outcome) -> list[Score]:
    """An evaluator with nothing to check passes, which would raise another tool's averages."""
    return [score for score in outcome.scores if score.checks or not score.passed or score.errored]

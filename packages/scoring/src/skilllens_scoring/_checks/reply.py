"""What the agent told the user before its last message, which may be empty or a mere "Done"."""

from skilllens_records import Message, Recording, Session


def earlier_messages(recording: Recording) -> list[str]:
    """What it said beside its tool calls in the last turn."""
    last = recording.sessions[-1] if recording.sessions else Session()
    said = messages_of(last, from_turn=last.last_turn)
    return [text for text in said if text.strip() != recording.output.strip()]


def messages_of(session: Session, *, from_turn: int = 0) -> list[str]:
    """All that the agent said in one conversation."""
    events = (event for event in session.events if isinstance(event, Message) and event.turn >= from_turn)
    return [event.text for event in events if event.role == "assistant" and event.text.strip()]


def whole_reply(recording: Recording) -> str:
    """For a grader that takes one text: the last message, after any that say more than it does."""
    last = recording.output
    return "\n\n".join([*(text for text in earlier_messages(recording) if len(text) > len(last)), last])

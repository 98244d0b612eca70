"""What the agent told the user before its last message, which may be empty or a mere "Done"."""

from skilllens_records import Message, Recording, Session


def earlier_messages(recording: Recording) -> list[str]:
    """What it said beside its tool calls in the last session."""
    said = messages_of(recording.sessions[-1]) if recording.sessions else []
    return [text for text in said if text.strip() != recording.output.strip()]


def messages_of(session: Session) -> list[str]:
    """All that the agent said in one conversation."""
    said = (
        event.text for event in session.events if isinstance(event, Message) and event.role == "assistant"
    )
    return [text for text in said if text.strip()]


def whole_reply(recording: Recording) -> str:
    """For a grader that takes one text: the last message, after any that say more than it does."""
    last = recording.output
    return "\n\n".join([*(text for text in earlier_messages(recording) if len(text) > len(last)), last])

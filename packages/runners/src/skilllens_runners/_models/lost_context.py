"""Notices that a server dropped part of the conversation. Ollama does, and says so only in its own log."""

import re

from skilllens_records import Message

from .._conversation import Conversation
from .._protocol import RunnerFault
from .providers import provider_of

# Ollama keeps at least half of a context, and no context is under 2,048 tokens.
_FEWEST_KEPT = 1000
_FAR_BELOW = 0.75
_OLLAMA_PORT = ":11434"
# Tokenizers split at least as finely as this, so the count errs on the low side.
_PIECE = re.compile(r"[\u3040-\ud7af]{1,3}|[^\w\s]?[A-Za-z_]+|\d{1,3}|[^\W\d]+|[^\w\s]+")


def check_context(conversation: Conversation, tokens_read: int) -> None:
    """Compare what was sent so far with what the server says that the model read. Raises `RunnerFault`."""
    settings = conversation.trial.runner
    server = settings.base_url or settings.endpoint
    is_ollama = provider_of(settings.model) == "ollama" or _OLLAMA_PORT in server
    if tokens_read < _FEWEST_KEPT or not (server or is_ollama):
        return
    events = conversation.session().events
    texts = (event.text if isinstance(event, Message) else event.result or "" for event in events)
    tokens_sent = sum(len(_PIECE.findall(text)) for text in texts)
    if tokens_read >= _FAR_BELOW * tokens_sent:
        return
    if is_ollama:
        raise RunnerFault(
            f"Ollama read {tokens_read:,} tokens of about {tokens_sent:,} or more, so the model did not see the "
            "whole conversation; start Ollama with a larger OLLAMA_CONTEXT_LENGTH",
            setup=True,
        )
    # Some other servers leave what they had cached out of the count, so it proves nothing.
    conversation.notes.append(
        "the server counted far fewer input tokens than were sent, so it may have dropped part of the "
        "conversation; check its context length (Ollama: OLLAMA_CONTEXT_LENGTH)"
    )

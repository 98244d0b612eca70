"""What a trial's processes were kept from reaching."""

from collections.abc import Sequence

from skilllens_records import ToolCall
from skilllens_sandbox import Traffic

from .._conversation import Conversation


def note_traffic(conversation: Conversation, traffic: Traffic, background: Sequence[str] = ()) -> None:
    """A product asks the `background` hosts by itself. They count only if one of the agent's calls shows them."""
    calls = repr([event for event in conversation.session().events if isinstance(event, ToolCall)])
    denied = map(as_allowed, traffic.denied)
    conversation.denied_hosts += (host for host in denied if host not in background or host in calls)
    conversation.notes += (f"the model's server {failure}" for failure in traffic.failures)


def as_allowed(host: str) -> str:
    """A `HOST:PORT` as one would write it in `allow_hosts`. This machine has many servers, so it keeps its port."""
    name, _, port = host.rpartition(":")
    return name if port in ("80", "443") and name != "localhost" else host

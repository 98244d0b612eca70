"""What the tool loop needs from a model library."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct

from skilllens_records import Image, Usage

ANSWER_TOOL = "give_answer"
"""Carries a structured answer from a model that has no other way to give one."""


class ToolSpec(Struct, frozen=True):
    """A tool as the model sees it."""

    name: str
    description: str
    input_schema: dict[str, Any]


class Opening(Struct, frozen=True):
    """The start of a conversation."""

    system: str
    prompt: str
    tools: tuple[ToolSpec, ...]
    response_schema: dict[str, Any] | None
    images: tuple[Image, ...] = ()


class ToolRequest(Struct, frozen=True):
    """A call as the model wrote it: `arguments` may be JSON text, and may be broken."""

    name: str
    arguments: dict[str, Any] | str
    id: str = ""


class Reply(Struct, frozen=True, kw_only=True):
    """One response of the model."""

    text: str
    calls: tuple[ToolRequest, ...]
    model: str
    usage: Usage
    seconds: float
    reason: str = ""
    """Why it ended, in the provider's word; empty if it gave none."""
    refusal: str = ""
    """What the provider said in place of an answer."""
    input_tokens: int = 0
    output_tokens: int = 0


class RequestFailed(Exception):
    """A request got no usable reply. `status` is `None` if there was no HTTP error either."""

    def __init__(
        self, message: str, status: int | None = None, retry_after: float | None = None, code: str = ""
    ) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after
        self.code = code


class Dialogue(Protocol):
    """One conversation, held in a library's own message types."""

    async def request(self) -> Reply:
        """Send the history, once, and add the reply to it. Raises `RequestFailed`."""

    def add_results(self, results: Sequence[str]) -> None:
        """Answer the calls of the last reply, in their order."""

    def add_prompt(self, prompt: str) -> None:
        """Add what the user says next."""


class Endpoint(Protocol):
    """A model behind one shared client."""

    def start(self, opening: Opening) -> Dialogue: ...

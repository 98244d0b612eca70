"""What the checks ask of a model. Steps name intentions, since agents name their tools differently."""

from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import Struct


class Reply(Struct, frozen=True):
    """Answer with this text. Unless `counted`, the provider reports no token counts, or zeros."""

    text: str
    counted: bool = True


class CallMock(Struct, frozen=True):
    """Call the case's mock tool, under whatever name the agent gave it."""

    name: str
    arguments: dict[str, Any]


class LoadSkill(Struct, frozen=True):
    """Load the offered skill in the agent's own way."""

    name: str
    tool_name: str


class WriteFile(Struct, frozen=True):
    """Write this text to a path relative to the workspace, with the agent's own tool."""

    path: str
    content: str


class RunCommand(Struct, frozen=True):
    """Run this line with the agent's own shell tool."""

    command: str


class RejectKey(Struct, frozen=True):
    """Answer every request with HTTP 401."""


class Hang(Struct, frozen=True):
    """Never answer."""


Step = Reply | CallMock | LoadSkill | WriteFile | RunCommand | RejectKey | Hang


class Model(Protocol):
    """The stand-in for the model behind a runner, which the runner's author supplies."""

    def play(self, steps: Sequence[Step]) -> None:
        """Forget what was heard, and answer the next conversation with one step a request, through all its turns."""

    def heard(self) -> str:
        """All that the agent has sent since `play`: prompts, tool declarations and tool results."""

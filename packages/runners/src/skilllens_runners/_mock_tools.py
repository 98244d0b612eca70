"""How a case's mock tools answer, on every runner."""

from collections import Counter
from typing import Any

from skilllens_schema import MockTool, ToolError

from ._conversation import Conversation


class MockAnswers:
    """The answers of one conversation, in which each sequence of replies starts afresh."""

    def __init__(self, conversation: Conversation) -> None:
        self._notes = conversation.notes
        self._answered: Counter[str] = Counter()

    def answer(self, tool: MockTool, arguments: dict[str, Any]) -> str | ToolError:
        """A call that does not fit the tool's parameters gets an error, and uses up no reply."""
        if reason := tool.rejection(arguments):
            self._notes.append(f"the call of {tool.name} was rejected: {reason}")
            return ToolError(f"invalid arguments for {tool.name}: {reason}")
        earlier_calls = self._answered[tool.name]
        self._answered[tool.name] += 1
        return tool.answer(arguments, earlier_calls)

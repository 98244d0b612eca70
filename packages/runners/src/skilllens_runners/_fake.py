"""The offline runners, which prove the wiring of a suite and nothing about the skill."""

from contextlib import nullcontext

from ._conversation import Conversation
from ._protocol import Capabilities, RunnerPlugin


class Instant:
    """A runner that never waits, and so cannot time out."""


class FakeRunner(Instant):
    """Echoes the task and calls no tool."""

    async def converse(self, conversation: Conversation) -> None:
        await _repeat(conversation, f"[fake] {conversation.trial.id.skill_name} handled: ")


class EchoRunner(Instant):
    """Replies with the task alone, so that checks can be tried on a text of the author's choosing."""

    async def converse(self, conversation: Conversation) -> None:
        conversation.calls_known = False
        await _repeat(conversation, "")


async def _repeat(conversation: Conversation, opening: str) -> None:
    conversation.agent_seconds = 0
    conversation.say("user", conversation.prompt)
    conversation.say("assistant", opening + conversation.prompt)
    while (prompt := await conversation.next_prompt()) is not None:
        conversation.say("assistant", opening + prompt)


ECHO = RunnerPlugin(
    Capabilities(spends=False, judges=False, reports_calls=False, continues=True, gives_shell=True),
    lambda _: nullcontext(EchoRunner()),
)
PLUGIN = RunnerPlugin(
    Capabilities(spends=False, judges=False, continues=True, gives_shell=True),
    lambda _: nullcontext(FakeRunner()),
)

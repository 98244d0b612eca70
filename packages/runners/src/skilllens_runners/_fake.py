"""The offline runners, which prove the wiring of a suite and nothing about the skill."""

from contextlib import nullcontext

from ._conversation import Conversation
from ._protocol import Capabilities, RunnerPlugin


class Instant:
    """A runner that never waits, and so cannot time out."""


class FakeRunner(Instant):
    """Echoes the task and calls no tool."""

    async def converse(self, conversation: Conversation) -> None:
        conversation.say("user", conversation.prompt)
        conversation.say(
            "assistant", f"[fake] {conversation.trial.id.skill_name} handled: {conversation.prompt}"
        )
        conversation.agent_seconds = 0


class EchoRunner(Instant):
    """Replies with the task alone, so that checks can be tried on a text of the author's choosing."""

    async def converse(self, conversation: Conversation) -> None:
        conversation.say("user", conversation.prompt)
        conversation.say("assistant", conversation.prompt)
        conversation.agent_seconds, conversation.calls_known = 0, False


ECHO = RunnerPlugin(
    Capabilities(spends=False, judges=False, reports_calls=False), lambda _: nullcontext(EchoRunner())
)
PLUGIN = RunnerPlugin(Capabilities(spends=False, judges=False), lambda _: nullcontext(FakeRunner()))

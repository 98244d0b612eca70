"""What a runner is. The built-in ones use nothing that a plug-in lacks."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from msgspec import Struct

from skilllens_records import Product, RunnerSettings
from skilllens_schema import Action, UserError

from ._conversation import Conversation


class Capabilities(Struct, frozen=True, kw_only=True):
    """What a runner can serve. A run that needs more is refused before any trial."""

    spends: bool = True
    """Trials may cost money."""
    reads_model: bool = False
    """The settings `model`, `base_url`, `temperature` and `model_settings` apply."""
    mock_tools: bool = True
    reports_calls: bool = True
    """The recording lists the agent's tool calls, so `trajectory` can be checked."""
    offered_mode: bool = True
    own_tools: bool = False
    """The agent brings tools, so `trajectory` may name ones that the case lacks."""
    is_product: bool = False
    """It is an installed program: `[runners.NAME]` and `product_sandbox` apply, and each trial has a folder."""
    judges: bool = True
    continues: bool = False
    """After each turn it asks `conversation.next_prompt()`, and goes on in the same conversation."""
    gives_shell: bool = False
    """It serves a trial's `shell`. A product has its own."""


class Runner(Protocol):
    """An agent that is ready for conversations, several at a time."""

    async def converse(self, conversation: Conversation) -> None:
        """Put `conversation.prompt` to the agent, and tell `conversation` what happens as it happens.

        Raise `RunnerFault` if the provider or product breaks. Cancellation means a timeout or Ctrl-C.
        """


class RunnerPlugin(Struct, frozen=True):
    """The object that a `skilllens.runners` entry point names. Keep heavy imports inside `open`."""

    capabilities: Capabilities
    open: Callable[[RunnerSettings], AbstractAsyncContextManager[Runner]]
    """Raises `UserError`, with the fix, when a key, an extra or an executable is missing."""
    why_unpriced: Callable[[RunnerSettings], str] = lambda _: ""
    """Why trials with these settings could never have a price, which rules out a spend ceiling."""
    describe: Callable[[RunnerSettings], Awaitable[Product]] | None = None
    """A product's version and isolation, for the report. Called once, after `open`; it may raise `UserError`."""
    endpoint: Callable[[RunnerSettings], str] = lambda _: ""
    """The server that the environment chooses for these settings, if any. Trials on two servers are not the same."""
    lacks: Callable[[RunnerSettings], Collection[Action]] = lambda _: ()
    """The actions for which a product has no tool of its own, so that a ban on such a tool could never fail."""
    name: str = "custom"
    """What reports and the store call it when it is given as an object. An entry point has a name of its own."""


class NotInstalled(UserError):
    """The program that a runner starts is missing."""


class RunnerFault(Exception):
    """The provider or product broke. If `fatal`, it would break every other trial too.

    A `setup` fault is one that waiting cannot cure, such as a rejected key.
    """

    def __init__(self, message: str, *, fatal: bool = False, setup: bool = False) -> None:
        super().__init__(message)
        self.fatal = fatal
        self.setup = setup

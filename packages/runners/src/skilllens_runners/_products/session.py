"""What happens around any product's conversation, whichever way we speak to it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from .._conversation import Conversation
from .._places.traffic import note_traffic
from .._threads import in_thread
from . import delivery
from .installed import Installed
from .launcher import Launcher, open_launcher
from .mocks import Mocks


class ProductSession(NamedTuple):
    """A product that is ready to be started for one conversation."""

    conversation: Conversation
    launcher: Launcher
    mocks: Mocks
    prompt: str
    """The first one, in the form that this product needs."""


@asynccontextmanager
async def open_product_session(
    installed: Installed, conversation: Conversation
) -> AsyncIterator[ProductSession]:
    """Deliver the skill and serve the mocks. Afterwards, check that the trial was fair."""
    trial, place, preset, mocks = (
        conversation.trial,
        conversation.place,
        installed.preset,
        Mocks(conversation),
    )
    assert place, "a product's trial always has a place"
    async with open_launcher(installed, place, trial) as launcher:
        setup = launcher.setup
        if preset.check_setup:
            await preset.check_setup(setup, launcher.run)
        await place.hold_still()
        await in_thread(delivery.deliver, conversation, preset, place.workspace.root)
        prompt = delivery.opening_prompt(conversation, preset)
        conversation.say("user", prompt)
        if trial.skill and trial.mode == "loaded" and delivery.invokes(conversation, preset):
            setup.forced_skill = delivery.folder_name(trial.skill)
        async with mocks.serving(place, setup.scratch):
            setup.mock_server = mocks.command
            launcher.hosts += mocks.hosts
            try:
                yield ProductSession(conversation, launcher, mocks, prompt)
            finally:
                for traffic in launcher.traffic:
                    note_traffic(conversation, traffic, preset.background_hosts)
    mocks.check_listed(trial.runner.name)
    delivery.observe(conversation)

"""What happens around any product's conversation, whichever way we speak to it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from .._conversation import Conversation
from .._network import note_traffic
from .._threads import entered_in_thread, in_thread
from . import delivery
from .installed import Installed
from .mocks import Mocks
from .stage import Stage, open_stage


@asynccontextmanager
async def set_scene(
    installed: Installed, conversation: Conversation
) -> AsyncIterator[tuple[Stage, Mocks, str]]:
    """Deliver the skill and serve the mocks. Gives the prompt, and afterwards checks that the trial was fair."""
    trial, mocks = conversation.trial, Mocks(conversation)
    workspace = conversation.workspace.root if conversation.workspace else None
    async with entered_in_thread(open_stage(installed, workspace, trial)) as stage:
        if installed.preset.check_stage:
            await installed.preset.check_stage(stage)
        await in_thread(delivery.deliver, conversation, installed.preset, stage.workspace)
        prompt = delivery.opening_prompt(conversation, installed.preset)
        conversation.say("user", prompt)
        if trial.skill and trial.mode == "loaded" and delivery.invokes(conversation, installed.preset):
            stage.forced_skill = delivery.folder_name(trial.skill)
        async with mocks.serving(stage.scratch):
            stage.mock_server, stage.mock_hosts = mocks.command, mocks.hosts
            try:
                yield stage, mocks, prompt
            finally:
                note_traffic(conversation, stage.traffic, installed.preset.background_hosts)
    mocks.check_listed(trial.runner.name)
    delivery.observe(conversation)

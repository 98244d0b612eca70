"""Run a skill-lens trial on an agent and record what happened."""

from ._conversation import Conversation
from ._protocol import Capabilities, Runner, RunnerFault, RunnerPlugin
from ._record import record
from ._registry import find_runner, registered

__all__ = [
    "Capabilities",
    "Conversation",
    "Runner",
    "RunnerFault",
    "RunnerPlugin",
    "find_runner",
    "record",
    "registered",
]

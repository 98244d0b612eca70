"""The system prompt. Apart from the skill, it is the same in both arms."""

from .._conversation import Conversation
from .._invocation import instructions

_NEUTRAL = "You are a helpful assistant."
_OFFERED = "Some of your tools may be skills. Call one to get its instructions when it suits the request."
_WORKSPACE = (
    "You have a working folder. Use list_files, read_file and write_file with paths relative to it. "
    "Write a file there whenever the task asks for one."
)


def system_prompt(conversation: Conversation) -> str:
    """What the model is told before the task."""
    trial = conversation.trial
    if trial.role != "agent":
        return trial.instructions
    skill = trial.skill
    if trial.mode == "offered":
        parts = [_NEUTRAL, _OFFERED]
    elif skill:
        parts = [f"# {skill.name}", skill.description, instructions(skill, conversation)]
    else:
        parts = [_NEUTRAL]
    if trial.workspace is not None:
        parts.append(_WORKSPACE)
    return "\n\n".join(filter(None, parts))

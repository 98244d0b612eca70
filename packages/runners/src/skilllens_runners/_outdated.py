"""Recordings from before the runners' present rules, which a new trial would not repeat."""

from skilllens_records import Exchange, Message, Recording, Trial
from skilllens_schema._internal import BUNDLE_TOOLS, WORKSPACE_TOOLS

from ._invocation import listing, takes_arguments
from ._models.unparsed_calls import unparsed_call
from ._reasoning import without_reasoning

_COPILOT_FILTERED = "The model returned no content because the response was blocked"


def why_outdated(trial: Trial, recording: Recording) -> str:
    """Why `recording` cannot stand for `trial`, as planned today. Empty if nothing shows that."""
    if recording.finish_checked:
        return ""
    mocks = {tool.name: tool for tool in trial.tools}
    for call in recording.tool_calls:
        if not call.failed and call.name in mocks and mocks[call.name].rejection(call.arguments):
            return "a mock tool answered a call that does not fit its parameters"
    if not (recording.stop or recording.fault) and _seems_unfinished(trial, recording):
        return "its reply seems to have been cut short or refused, which an earlier version did not record"
    if not trial.runner.product and _has_call_left_as_text(trial, recording):
        return "its server left a tool call as text"
    if not trial.runner.product:
        return "the skill is now presented differently" if _presented_differently(trial) else ""
    if trial.rivals:
        return "it does not say which of the other skills were loaded"
    if trial.runner.product.protocol == "acp" and _holds_narration(recording):
        return "the answer holds the agent's narration"
    return ""


def _seems_unfinished(trial: Trial, recording: Recording) -> bool:
    answers = [without_reasoning(session.output).strip() for session in recording.sessions]
    if trial.role != "agent":
        # Whatever follows the verdicts may have been on its way to other ones.
        return not all(answer.rstrip("`\n ").endswith("}") for answer in answers)
    if trial.runner.product:
        return recording.output.startswith(_COPILOT_FILTERED) or any(
            map(_shows_unfinished, recording.exchanges)
        )
    return any(not answer or _ends_in_a_code_block(answer) for answer in answers)


def _ends_in_a_code_block(text: str) -> bool:
    fences = [
        line for line in text.splitlines() if line.lstrip().startswith("```") and line.count("```") == 1
    ]
    return len(fences) % 2 == 1 and not text.endswith("```")


def _has_call_left_as_text(trial: Trial, recording: Recording) -> bool:
    tools = [tool.name for tool in trial.tools]
    if trial.mode == "offered":
        tools += (skill.tool_name for skill in (trial.skill, *trial.rivals) if skill)
    if trial.workspace is not None:
        tools += WORKSPACE_TOOLS + BUNDLE_TOOLS
    return any(unparsed_call(without_reasoning(session.output), tools) for session in recording.sessions)


def _presented_differently(trial: Trial) -> bool:
    skills = [skill for skill in (trial.skill, *trial.rivals) if skill]
    lacked_its_rivals = trial.rivals and not (trial.skill and trial.mode == "offered")
    if lacked_its_rivals or any(map(takes_arguments, skills)):
        return True
    changed = (not skill.model_invocable or listing(skill) != skill.description for skill in skills)
    return trial.mode == "offered" and any(changed)


def _shows_unfinished(exchange: Exchange) -> bool:
    """In the trace of Claude Code, or of Codex's ACP adapter."""
    match exchange.message:
        case {"type": "result", "stop_reason": reason, "num_turns": turns}:
            return bool(turns) and reason not in ("end_turn", "stop_sequence", "tool_use")
        case {"type": "user", "isSynthetic": True, "refusal_retry": True}:
            return True
        case {"type": "user", "isSynthetic": True, "message": {"content": [{"text": str(text)}]}}:
            return text.startswith("Output token limit hit")
        case {"params": {"update": {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}}}:
            return True
    return False


def _holds_narration(recording: Recording) -> bool:
    for session in recording.sessions:
        said = [each for each in session.events if isinstance(each, Message) and each.role == "assistant"]
        if len(said) > 1:
            return True
    return False

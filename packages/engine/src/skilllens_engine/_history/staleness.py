"""Whether a stored recording still shows what a trial would do today."""

from msgspec.structs import replace

from skilllens_records import Limits, Message, Recording, Session, ToolCall, Trial
from skilllens_runners._internal import why_outdated, with_action, without_reasoning

from .._execution.secrets import why_not_scorable


def why_stale(then: Trial, recording: Recording, now: Trial) -> str:
    """Why the recording of `then` cannot be scored as one of `now`, a like trial. Empty if it can."""
    reason = _limit_in_the_way(then.limits, recording, now.limits) or why_not_scorable(recording)
    checked = {run.check for run in recording.script_runs if run.exit_code is not None}
    if (
        now.container
        and not recording.fault
        and any(each.digest not in checked for each in now.container.checks)
    ):
        return "a script check has changed or did not end, and it needs the live container of a new trial"
    return reason or why_outdated(now, recording)


def as_recorded_today(trial: Trial, recording: Recording) -> Recording:
    """The first versions left a model's reasoning in its answer, and gave a call no action."""
    if recording.finish_checked:
        return recording
    return replace(recording, sessions=tuple(_renewed(trial, session) for session in recording.sessions))


def _limit_in_the_way(then: Limits, recording: Recording, now: Limits) -> str:
    """The agent is not told these limits, so a trial that ends within them is the same under any."""
    if now.timeout_seconds < then.timeout_seconds and recording.latency_ms > 1000 * now.timeout_seconds:
        return f"it took longer than today's timeout of {now.timeout_seconds:g} s"
    # Every turn but the last made a call.
    if now.max_turns < then.max_turns and len(recording.tool_calls) >= now.max_turns:
        return "it may have taken more turns than today's max_turns"
    if recording.stop and (now.max_turns, now.max_tokens) != (then.max_turns, then.max_tokens):
        return "it was stopped, under other limits"
    if now.max_tokens not in (None, then.max_tokens) and (recording.usage.tokens or 0) > (
        now.max_tokens or 0
    ):
        return "it used more than today's max_tokens"
    return ""


def _renewed(trial: Trial, session: Session) -> Session:
    def renew(event: Message | ToolCall) -> Message | ToolCall:
        if isinstance(event, ToolCall):
            return with_action(event, trial)
        return replace(event, text=without_reasoning(event.text)) if event.role == "assistant" else event

    events = tuple(map(renew, session.events))
    loads = (
        each for each in events if isinstance(each, ToolCall) and each.action == "skill" and not each.failed
    )
    offered = {skill.name for skill in (trial.skill, *trial.rivals) if skill}
    loaded = tuple(dict.fromkeys(name for call in loads for name in call.subjects if name in offered))
    return replace(session, events=events, output=without_reasoning(session.output), skills_loaded=loaded)

"""Whether a stored recording still shows what a trial would do today."""

from msgspec.structs import replace

from skilllens_records import Limits, Message, Recording, Session, Trial
from skilllens_runners import find_runner
from skilllens_runners._internal import without_reasoning

from ._secrets import why_not_scorable

_CUT_SHORT = ("max_tokens", "model_context_window_exceeded", "refusal")


def why_stale(then: Trial, recording: Recording, now: Trial) -> str:
    """Why the recording of `then` cannot be scored as one of `now`, a like trial. Empty if it can."""
    reason = _limit_in_the_way(then.limits, recording, now.limits) or why_not_scorable(recording)
    return reason or ("" if recording.finish_checked else _sign_of_a_cut(now, recording))


def as_recorded_today(recording: Recording) -> Recording:
    """The first versions left a model's reasoning in its answer."""
    if recording.finish_checked:
        return recording
    return replace(recording, sessions=tuple(map(_without_reasoning, recording.sessions)))


def _limit_in_the_way(then: Limits, recording: Recording, now: Limits) -> str:
    """The agent is not told these limits, so a trial that ends within them is the same under any."""
    if now.timeout_seconds < then.timeout_seconds and recording.latency_ms > 1000 * now.timeout_seconds:
        return f"it took longer than today's timeout of {now.timeout_seconds:g} s"
    if now.max_turns < then.max_turns:
        return "max_turns has been lowered"
    if recording.stop and (now.max_turns, now.max_tokens) != (then.max_turns, then.max_tokens):
        return "it was stopped, under other limits"
    if now.max_tokens not in (None, then.max_tokens) and (recording.usage.tokens or 0) > (
        now.max_tokens or 0
    ):
        return "it used more than today's max_tokens"
    return ""


def _sign_of_a_cut(trial: Trial, recording: Recording) -> str:
    """For a recording that does not say how its replies ended."""
    if recording.stop or recording.fault:
        return ""
    answers = [without_reasoning(session.output).strip() for session in recording.sessions]
    if trial.instructions:
        # Whatever follows the verdicts may have been on its way to other ones.
        is_cut = not all(answer.rstrip("`\n ").endswith("}") for answer in answers)
    elif find_runner(trial.runner.plugin).capabilities.is_product:
        is_cut = _last_stop_reason(recording) in _CUT_SHORT
    else:
        # No answer, or one that ends inside a block of code.
        is_cut = any(not answer or _ends_in_a_fence(answer) for answer in answers)
    return (
        "its reply seems to have been cut short or refused, which an earlier version did not record"
        if is_cut
        else ""
    )


def _ends_in_a_fence(text: str) -> bool:
    fences = [
        line for line in text.splitlines() if line.lstrip().startswith("```") and line.count("```") == 1
    ]
    return len(fences) % 2 == 1 and not text.endswith("```")


def _last_stop_reason(recording: Recording) -> str:
    """Claude Code's trace passes the provider's on."""
    for exchange in reversed(recording.exchanges):
        match exchange.message:
            case {"stop_reason": str(reason)} | {"message": {"stop_reason": str(reason)}}:
                return reason
    return ""


def _without_reasoning(session: Session) -> Session:
    events = tuple(
        replace(event, text=without_reasoning(event.text))
        if isinstance(event, Message) and event.role == "assistant"
        else event
        for event in session.events
    )
    return replace(session, events=events, output=without_reasoning(session.output))

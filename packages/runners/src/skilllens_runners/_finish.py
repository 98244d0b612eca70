"""What the reason that a provider gives for the end of a reply means."""

from typing import Literal

from skilllens_records import Stop

Finish = Literal["complete", "cut", "refused", "broken"]

_TO_CALL_TOOLS = {"tool_calls", "tool_call", "function_call", "tool_use"}
_WORDS: dict[Finish, set[str]] = {
    "complete": {"stop", "end_turn", "stop_sequence", "completed", "complete", "eos", "eos_token"}
    | _TO_CALL_TOOLS,
    "cut": {
        "length",
        "max_tokens",
        "max_output_tokens",
        "max_messages",
        "model_length",
        "model_context_window_exceeded",
        "reasoning_deadline_exceeded",
        "continuation",
    },
    "refused": {
        "refusal",
        "content_filter",
        "content_filtered",
        "guardrail_intervened",
        "safety",
        "recitation",
        "blocklist",
        "prohibited_content",
        "spii",
        "model_armor",
        "escalation",
        "pup_limited_disabled",
        "image_safety",
        "image_recitation",
        "image_prohibited_content",
    },
}


def finish_of(reason: str) -> Finish:
    """Only a reason that is known to mean so is complete. An unknown one, or none, is broken."""
    return next((finish for finish, words in _WORDS.items() if reason.lower() in words), "broken")


def promises_calls(reason: str) -> bool:
    """Whether the reply ended so that its tool calls could run."""
    return reason.lower() in _TO_CALL_TOOLS


def stop_for(reason: str, detail: str = "") -> Stop | None:
    """The stop of a reply that was cut or refused."""
    ending = f"(finish reason {reason!r}){f': {detail}' if detail else ''}"
    match finish_of(reason):
        case "cut":
            return Stop(
                "max_tokens", f"the reply was cut short at a limit of the model or its server {ending}"
            )
        case "refused":
            return Stop("refusal", f"the model or its provider refused to answer {ending}")
        case _:
            return None

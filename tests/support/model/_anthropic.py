"""Anthropic Messages."""

from ._request import joined, said_by, text_of, tool
from ._steps import finish_word

NAME = "anthropic"
ENDINGS = ("/messages",)

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def read(path, body):
    messages = body["messages"]
    results = [block for message in messages for block in _blocks(message, "tool_result")]
    output_format = body.get("output_config", {}).get("format") or body.get("output_format") or {}
    return {
        "model": body["model"],
        "system": joined([text_of(body.get("system")), *said_by(messages, "system")]),
        "prompt": joined(said_by(messages, "user")),
        "tools": {entry["name"]: tool(entry, "input_schema") for entry in body.get("tools") or ()},
        "tool_results": [text_of(block.get("content")) for block in results],
        "turn": sum(bool(_blocks(message, "tool_use")) for message in messages),
        "streamed": bool(body.get("stream")),
        "native_schema": output_format.get("schema"),
    }


def _blocks(message, kind):
    content = message["content"]
    return [] if isinstance(content, str) else [block for block in content if block["type"] == kind]


def whole(step, model, serial):
    calls = [
        {"type": "tool_use", "id": f"toolu_{serial}_{index}", "name": call.name, "input": call.args}
        for index, call in enumerate(step.calls)
    ]
    said = [{"type": "text", "text": step.text}] if step.text or not calls else []
    cached = {"cache_read_input_tokens": step.cached_tokens} if getattr(step, "cached_tokens", 0) else {}
    complete = "tool_use" if calls else "end_turn"
    return {
        "id": f"msg_{serial}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": said + calls,
        "stop_reason": finish_word(step, complete, "max_tokens", "refusal", "schema_enforcement_failed"),
        "stop_sequence": None,
        "usage": {"input_tokens": step.input_tokens, "output_tokens": step.output_tokens} | cached,
    }


def events(step, model, serial):
    message = whole(step, model, serial)
    usage = message["usage"] | {"output_tokens": 0}
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None, "usage": usage}}
    calls = iter(step.calls)
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": next(calls).args_text}
        else:
            empty = {"text": ""}
            delta = {"type": "text_delta", "text": step.text}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": step.output_tokens},
    }
    yield {"type": "message_stop"}


def error(fail):
    kind = fail.code or _ERROR_TYPES.get(fail.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": fail.message}}

"""OpenAI chat completions."""

from ._request import joined, said_by, tool
from ._steps import finish_word

NAME = "chat"
ENDINGS = ("/chat/completions",)


def read(path, body):
    messages = body["messages"]
    functions = [entry["function"] for entry in body.get("tools") or () if "function" in entry]
    return {
        "model": body["model"],
        "system": joined(said_by(messages, "system", "developer")),
        "prompt": joined(said_by(messages, "user")),
        "tools": {function["name"]: tool(function, "parameters") for function in functions},
        "tool_results": said_by(messages, "tool"),
        "turn": sum(bool(message.get("tool_calls")) for message in messages),
        "streamed": bool(body.get("stream")),
        "native_schema": (body.get("response_format") or {}).get("json_schema", {}).get("schema"),
    }


def whole(step, model, serial):
    message = {"role": "assistant", "content": (step.text or None) if step.calls else step.text}
    reason = finish_word(step, "tool_calls" if step.calls else "stop", "length", "content_filter", "error")
    if step.calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": f"call_{serial}_{index}",
                "type": "function",
                "function": {"name": call.name, "arguments": call.args_text},
            }
            for index, call in enumerate(step.calls)
        ]
    return {
        "id": f"chatcmpl-{serial}",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": step.input_tokens,
            "completion_tokens": step.output_tokens,
            "total_tokens": step.input_tokens + step.output_tokens,
        },
    }


def events(step, model, serial):
    chunk = whole(step, model, serial) | {"object": "chat.completion.chunk"}
    [choice], usage = chunk.pop("choices"), chunk.pop("usage")
    yield chunk | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield chunk | {"choices": [], "usage": usage}
    yield "[DONE]"


def error(fail):
    kind = "server_error" if fail.status >= 500 else "invalid_request_error"
    return {"error": {"message": fail.message, "type": fail.code or kind, "param": None, "code": fail.code}}

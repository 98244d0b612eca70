"""OpenAI Responses."""

from itertools import groupby

from . import _chat
from ._request import joined, said_by, text_of, tool
from ._steps import finish_word

NAME = "responses"
ENDINGS = ("/responses",)

error = _chat.error


def read(path, body):
    items = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    return {
        "model": body["model"],
        "system": joined([body.get("instructions"), *said_by(items, "system", "developer")]),
        "prompt": joined(said_by(items, "user")),
        "tools": dict(_tools([body, *items])),
        "tool_results": [text_of(item["output"]) for item in items if _is_result(item)],
        # Nothing marks where a turn ends, but its results always come together.
        "turn": sum(are_results for are_results, _ in groupby(items, _is_result)),
        "streamed": bool(body.get("stream")),
        "native_schema": (body.get("text") or {}).get("format", {}).get("schema"),
    }


def _is_result(item):
    return item.get("type", "").endswith("call_output")


def _tools(holders):
    """Codex nests tools in namespaces, and declares some inside `input`."""
    for holder in holders:
        for entry in holder.get("tools") or ():
            if "tools" in entry:
                yield from _tools([entry])
            elif "name" in entry:
                yield entry["name"], tool(entry, "parameters")


def _call_item(call, suffix):
    item = {
        "type": "function_call",
        "id": f"fc_{suffix}",
        "call_id": f"call_{suffix}",
        "status": "completed",
        "name": call.name,
        "arguments": call.args_text,
    }
    return item | {"namespace": call.namespace} if call.namespace else item


def _message_item(text, serial):
    return {
        "type": "message",
        "id": f"msg_{serial}",
        "role": "assistant",
        "status": "completed",
        "content": [{"type": "output_text", "text": text, "annotations": []}],
    }


def _ending(step):
    """A word is a status if there is such a status, and otherwise the reason of an incomplete response."""
    word = finish_word(step, "completed", "max_output_tokens", "content_filter", "failed")
    if word == "failed":
        return {"status": word, "error": {"code": "server_error", "message": "scripted failure"}}
    if word in (None, "completed", "cancelled", "queued", "in_progress", "incomplete"):
        return {"status": word}
    return {"status": "incomplete", "incomplete_details": {"reason": word}}


def whole(step, model, serial):
    calls = [_call_item(call, f"{serial}_{index}") for index, call in enumerate(step.calls)]
    said = [_message_item(step.text, serial)] if step.text or not calls else []
    return {
        "id": f"resp_{serial}",
        "object": "response",
        "created_at": 1,
        "model": model,
        **_ending(step),
        "output": said + calls,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": step.input_tokens,
            "output_tokens": step.output_tokens,
            "total_tokens": step.input_tokens + step.output_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }


def events(step, model, serial):
    response = whole(step, model, serial)
    started = response | {"status": "in_progress", "output": [], "usage": None}
    stream = [{"type": "response.created", "response": started}]
    for index, item in enumerate(response["output"]):
        stream += [event | {"output_index": index} for event in _item_events(item)]
    last = response["status"] if response["status"] in ("incomplete", "failed") else "completed"
    stream.append({"type": f"response.{last}", "response": response})
    return [event | {"sequence_number": number} for number, event in enumerate(stream)]


def _item_events(item):
    place = {"item_id": item["id"]}
    if item["type"] == "message":
        [part] = item["content"]
        place["content_index"] = 0
        yield {"type": "response.output_item.added", "item": item | {"content": []}}
        yield {"type": "response.content_part.added", "part": part | {"text": ""}, **place}
        yield {"type": "response.output_text.delta", "delta": part["text"], "logprobs": [], **place}
    else:
        yield {"type": "response.output_item.added", "item": item | {"arguments": ""}}
        yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place}
    yield {"type": "response.output_item.done", "item": item}

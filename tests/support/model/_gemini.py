"""Gemini generateContent."""

import json

from ._request import joined, text_of, tool
from ._steps import finish_word

NAME = "gemini"
ENDINGS = (":generateContent", ":streamGenerateContent")


def read(path, body):
    model, _, method = path.rpartition("/")[2].rpartition(":")
    contents = body["contents"]
    declared = [entry for group in body.get("tools") or () for entry in group.get("functionDeclarations", ())]
    results = [result for content in contents for result in _parts(content, "functionResponse")]
    config = body.get("generationConfig", {})
    return {
        "model": model,
        "system": text_of(body.get("systemInstruction", {}).get("parts")),
        "prompt": joined(text_of(content["parts"]) for content in contents if content.get("role") != "model"),
        "tools": {
            entry["name"]: tool(entry, "parameters" if "parameters" in entry else "parametersJsonSchema")
            for entry in declared
        },
        "tool_results": [json.dumps(result["response"], ensure_ascii=False) for result in results],
        "turn": sum(bool(_parts(content, "functionCall")) for content in contents),
        "streamed": method == "streamGenerateContent",
        "native_schema": config.get("responseJsonSchema") or config.get("responseSchema"),
    }


def _parts(content, kind):
    return [part[kind] for part in content["parts"] if kind in part]


def whole(step, model, serial):
    calls = [{"functionCall": {"name": call.name, "args": call.args}} for call in step.calls]
    said = [{"text": step.text}] if step.text or not calls else []
    content = {"role": "model", "parts": said + calls}
    reason = finish_word(step, "STOP", "MAX_TOKENS", "SAFETY", "MALFORMED_FUNCTION_CALL")
    return {
        "responseId": f"response-{serial}",
        "modelVersion": model,
        "candidates": [{"index": 0, "content": content, "finishReason": reason}],
        "usageMetadata": {
            "promptTokenCount": step.input_tokens,
            "candidatesTokenCount": step.output_tokens,
            "totalTokenCount": step.input_tokens + step.output_tokens,
        },
    }


def events(step, model, serial):
    return [whole(step, model, serial)]


def error(fail):
    return {"error": {"code": fail.status, "message": fail.message, "status": fail.code or "UNKNOWN"}}

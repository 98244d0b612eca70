"""Finds a tool call that the server passed on as text, because it does not know its model's spelling."""

import json
import re
from collections.abc import Collection

from .._protocol import RunnerFault

_MARKERS = (
    r"<(?:\w+:)?(?:tool_?calls?|tool_use|tools|function_calls?)>",  # Hermes, Qwen, GLM, MiniMax, Nemotron
    r"<function[= ]|<\|python_tag\|>",  # Llama, Qwen Coder
    r"<(?:\W\w+\W)?invoke name=",  # Claude, DeepSeek
    r"\[TOOL_CALLS\]|\[TOOL_REQUEST\]",  # Mistral, LM Studio
    r"<[|\uff5c]tool[_\u2581]calls?[\w\u2581]*[|\uff5c]?>",  # DeepSeek, Kimi, Granite, Phi, Gemma, LFM
    r"<start_function_call>|functools\[|<\|START_ACTION\|>|<\|action_start\|>",  # Gemma, Phi, Command, InternLM
    r"(?:<\|\w+\|>\w{0,12} ?){0,3}(?:commentary )?to=(?=functions\.)",  # gpt-oss
    r"```tool_(?:code|call)",  # Gemma
)
_MARKER = re.compile("|".join(_MARKERS), re.IGNORECASE)
_CODE = re.compile(r"```(?!tool_(?:code|call)).*?(?:```|\Z)|(?<!`)`[^`\n]+`(?!`)", re.DOTALL)
_NAME_WITHIN = 200
# Some models write no marker: their whole reply is the call, as JSON or as Python.
_FENCE = re.compile(r"\A```\w*\s|```\Z")
_NAME_KEYS = ("name", "tool", "tool_name", "function")
_ARGUMENT_KEYS = {"arguments", "parameters", "args"}
_WRAPPER_KEYS = ("function", "function_call", "tool_call", "tool_calls")
_PYTHON_CALL = re.compile(r"\[([\w.-]+)\(.*\)\]", re.DOTALL)


def unparsed_call(answer: str, tools: Collection[str]) -> RunnerFault | None:
    """The fault to raise if `answer` is an attempt to call one of `tools`, and not talk about such calls."""
    # A model may write a skill's own name for its tool's.
    offered = {name.replace("-", "_"): name for name in tools}
    written = [*_names_after_markers(answer), *_names_in_bare_call(answer)] if tools else []
    called = [offered[key] for name in written if (key := name.replace("-", "_")) in offered]
    if not called:
        return None
    return RunnerFault(
        f"the model called {called[0]!r}, but the server left the call as text, so the tool never ran; give the "
        "server this model's chat template and tool-call parser (llama.cpp: --jinja; vLLM: "
        "--enable-auto-tool-choice and --tool-call-parser), or use a model whose calls it can read",
        setup=True,
    )


def _names_after_markers(answer: str) -> list[str]:
    """A call starts a line or ends the reply. In code, or inside a sentence, it is an example."""
    text = _CODE.sub("…", answer).strip()
    ends_in_markup = text.endswith((">", "}", "]", "```"))
    last_line = text.rfind("\n") + 1
    names = []
    for marker in _MARKER.finditer(text):
        start, after = marker.start(), text[marker.end() : marker.end() + _NAME_WITHIN]
        before = text[max(0, start - _NAME_WITHIN) : start].rstrip(" \t")
        starts_line = not before or before.endswith("\n")
        ends_reply = ends_in_markup and (start >= last_line or before.endswith((".", "!")))
        if (starts_line or ends_reply) and not _is_prose(after):
            names += re.findall(r"[\w-]+", after, re.ASCII)
    return names


def _is_prose(after_marker: str) -> bool:
    """No spelling of a call goes on with two plain words."""
    return bool(re.match(r"\s*[,:]?\s*[A-Za-z]+ [A-Za-z]+\b", after_marker))


def _names_in_bare_call(answer: str) -> list[str]:
    text = _FENCE.sub("", answer.strip()).strip()
    if call := _PYTHON_CALL.fullmatch(text):
        return [call[1]]
    try:
        # Some models write one call after another.
        return _names_in_json(json.JSONDecoder().raw_decode(text)[0]) if text.endswith(("}", "]")) else []
    except (ValueError, RecursionError):
        return []


def _names_in_json(value: object) -> list[str]:
    """A call under any other key is part of an answer, such as a plan. With a description, it defines a tool."""
    if isinstance(value, list):
        return [name for each in value for name in _names_in_json(each)]
    if not isinstance(value, dict) or "description" in value:
        return []
    if _ARGUMENT_KEYS & value.keys():
        return [value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)]
    return _names_in_json([value.get(key) for key in _WRAPPER_KEYS])

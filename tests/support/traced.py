"""A case with a mock, two calls in one reply, reasoning and a failing check, for the tests of traces."""

from .model import Call, Calls, Say

KEY = "sk-proj-Zq81mXw04LpTn7Rb52Vc"
CASE = {
    "name": "../look up",
    "task": "task-words",
    "tools": [{"name": "find", "parameters": {"id": "string"}, "returns": "result-words"}],
    "assertions": [{"kind": "contains", "value": "reply"}, {"kind": "equals", "value": "other"}],
}


def play(request):
    return [
        Calls(Call("find", {"id": "argument-words"}), Call("absent")),
        Call("find", {"id": "2"}),
        Say(f"<think>hm</think>reply-words {KEY}"),
    ][request.turn]

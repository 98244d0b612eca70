"""A scripted ACP agent. It runs alone in the sandbox, so it uses only the standard library.

usage: acp_agent.py SCRIPT, a JSON list of steps such as ["say", "hello"]; see `play`.
"""

import json
import sys
from pathlib import Path

SERVED = {"default": "big-1", "small": "small-2"}
OPTIONS = [{"optionId": "yes", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}]


def runner(*steps, **keys):
    """The `[runners.NAME]` table of an agent that answers every prompt with these steps."""
    return {"protocol": "acp", "command": [sys.executable, __file__], "args": [json.dumps(steps)], **keys}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(id, arguments, options):
    """Returns the answer that it gets."""
    update("tool_call", toolCallId=id, title="tool")
    update("tool_call_update", toolCallId=id, rawInput=arguments)
    params = {"sessionId": "s", "toolCall": {"toolCallId": id}, "options": options}
    send(id=id, method="session/request_permission", params=params)
    outcome = json.loads(input())["result"]["outcome"]
    return outcome.get("optionId", outcome["outcome"])


def play(steps, model):
    """Its last message lists the answers to what it asked."""
    answers = []
    for number, step in enumerate(steps):
        match step:
            case ["say", text]:
                say(text)
            case ["ask", arguments]:
                answers.append(ask(f"call{number}", arguments, OPTIONS))
            case ["insist", arguments]:
                answers.append(ask(f"call{number}", arguments, OPTIONS[:1]))
            case ["link", name, target]:
                Path(name).symlink_to(target)
            case ["die", text]:
                sys.exit(text)
            case ["hang"]:
                sys.stdin.read()
            case ["error", code]:
                return {"error": {"code": code, "message": "scripted error"}}
            case ["stop", reason]:
                return {"result": {"stopReason": reason}}
    if answers:
        say(" ".join(answers) + " ")
    quota = {"model_usage": [{"model": SERVED[model], "token_count": {"totalTokens": 30}}]}
    return {"result": {"stopReason": "end_turn", "_meta": {"quota": quota}}}


def serve(steps):
    model = "default"
    for line in sys.stdin:
        request = json.loads(line)
        match request["method"]:
            case "initialize":
                reply = {
                    "result": {"protocolVersion": 1, "agentInfo": {"name": "scripted", "version": "1.2"}}
                }
            case "session/new":
                option = {"id": "model", "currentValue": model, "options": [{"value": id} for id in SERVED]}
                reply = {"result": {"sessionId": "s", "configOptions": [option]}}
            case "session/set_config_option":
                model, reply = request["params"]["value"], {"result": {}}
            case "session/prompt":
                reply = play(steps, model)
            case _:
                reply = {"error": {"code": -32601, "message": "Method not found"}}
        send(id=request["id"], **reply)


if __name__ == "__main__":
    serve(json.loads(sys.argv[1]))

"""Usage logs and transcripts, and a model that drafts."""

import json

from .model import Call, Say


def jsonl(*rows):
    return b"".join((row if isinstance(row, bytes) else json.dumps(row).encode()) + b"\n" for row in rows)


def write_logs(project, *, triggers=(), queries=(), sessions=()):
    """In the project's throwaway home. A trigger is a skill, a query and maybe more keys."""
    logs = {
        "skill_usage_log": [
            {"skill_name": skill, "query": query, "triggered": True, **dict(*more)}
            for skill, query, *more in triggers
        ],
        "all_queries_log": [{"query": query, "timestamp": "2026-01-02T03:04:05Z"} for query in queries],
        "session_telemetry_log": sessions,
    }
    (project.home / ".claude").mkdir(exist_ok=True)
    for name, rows in logs.items():
        (project.home / ".claude" / f"{name}.jsonl").write_bytes(jsonl(*rows))


def says(text, **keys):
    return {"type": "user", "message": {"role": "user", "content": text}, **keys}


def calls(tool, **arguments):
    block = {"type": "tool_use", "name": tool, "input": arguments}
    return {"type": "assistant", "message": {"role": "assistant", "content": [block]}}


def answer(request, value):
    """A structured answer, in the way that the request asks for it."""
    return Call("give_answer", value) if "give_answer" in request.tools else Say(json.dumps(value))

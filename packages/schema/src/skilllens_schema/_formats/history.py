"""A saved Claude Code session, as text that any agent can be given before its task."""

import json
from collections.abc import Iterator
from pathlib import Path

from .._parsing.tree import Node
from .foreign import ForeignReader


def retold(reader: ForeignReader, node: Node, path: Path) -> str:
    """If the file holds no message, the case cannot run."""
    lines = filter(str.strip, reader.content_of(node, path).split("\n"))
    try:
        messages = [text for line in lines for text in _messages(json.loads(line))]
    except (ValueError, RecursionError):
        messages = []
    if not messages:
        reader.unusable(node, "bad-fixture", f"{path} is no session: it needs one JSON message on each line")
    return "\n\n".join(["This is our conversation so far.", "<history>", *messages, "</history>"])


def _messages(record: object) -> Iterator[str]:
    match record:
        case {"isSidechain": True} | {"isMeta": True}:
            pass
        case {"message": {"role": str(role), "content": content}} | {"role": str(role), "content": content}:
            for block in content if isinstance(content, list) else [content]:
                match block:
                    case str(text) | {"type": "text", "text": str(text)}:
                        yield f"{role}: {text}"
                    case {"type": "tool_use", "name": name, "input": arguments}:
                        yield f"{role} called {name}: {json.dumps(arguments, ensure_ascii=False)}"
                    case {"type": "tool_result", "content": result}:
                        yield f"result: {result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)}"

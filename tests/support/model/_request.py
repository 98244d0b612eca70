"""A request as a test sees it, the same for every wire format."""

import json
from dataclasses import dataclass, field


@dataclass
class Request:
    wire: str
    path: str
    headers: dict[str, str] = field(repr=False)
    """Names are in lower case."""
    body: dict = field(repr=False)
    time: float
    """On arrival, by `time.monotonic`."""
    model: str
    system: str
    prompt: str
    tools: dict[str, dict]
    tool_results: list[str]
    turn: int
    """How many earlier assistant turns called tools."""
    streamed: bool
    native_schema: dict | None
    status: int | None = None
    """The HTTP status of the answer, once there is one."""

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def output_tool(self):
        """The tool that carries a structured answer: PydanticAI's, or any shaped like a judge's reply."""
        for name, offered in self.tools.items():
            if name == "final_result" or "checks" in (offered["schema"] or {}).get("properties", {}):
                return name
        return None

    @property
    def response_schema(self):
        return self.tools[self.output_tool]["schema"] if self.output_tool else self.native_schema


def text_of(content):
    """Every format writes content as a string, or as a list of parts of which some hold `text`."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or () if "text" in part)


def said_by(messages, *roles):
    return [text_of(message.get("content")) for message in messages if message.get("role") in roles]


def joined(texts):
    return "\n".join(filter(None, texts))


def tool(declaration, schema_key):
    return {"description": declaration.get("description", ""), "schema": declaration.get(schema_key)}

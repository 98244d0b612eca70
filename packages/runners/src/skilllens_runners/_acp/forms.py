"""Answering the form by which an agent asks its user."""

from typing import Any

from .._conversation import Conversation
from .link import Json

# Beside a choice, Claude's adapter has a field for an answer in the user's own words.
_OWN_WORDS = "_custom"


async def filled_in(form: Json, conversation: Conversation) -> Json:
    fields: dict[str, Json] = (form.get("requestedSchema") or {}).get("properties") or {}
    content: Json = {}
    for name, field in fields.items():
        if name.endswith(_OWN_WORDS) and name.removesuffix(_OWN_WORDS) in fields:
            continue
        choices = _choices(field.get("items") or field)
        question = field.get("description") or form["message"]
        answer = await conversation.ask_user(f"{question} ({', '.join(choices)})" if choices else question)
        if answer not in choices and name + _OWN_WORDS in fields:
            content[name + _OWN_WORDS] = answer
        else:
            content[name] = _as_type(answer, field.get("type"))
    return {"action": "accept", "content": content} if content else {"action": "decline"}


def _choices(field: Json) -> list[str]:
    listed = (each["const"] for each in field.get("oneOf") or field.get("anyOf") or ())
    return [*map(str, field.get("enum") or listed)]


def _as_type(answer: str, kind: object) -> Any:
    if kind == "boolean":
        return answer.strip().lower().startswith(("y", "true"))
    return [answer] if kind == "array" else answer

"""A tool call as each agent spells it, in the words that the checks read."""

import re
from typing import Any

from .._products.trace import text_of

_SKILL_TITLE = re.compile(r"(?:Using|Load|Loaded) skill:? (\S+)", re.IGNORECASE)
_NAME = re.compile(r"[\w./-]+")
# Gemini names the tool only in the call's id.
_NAME_IN_ID = re.compile(r"([a-z][\w-]*?)(?:__|-\d{13})")
_SKILL_TOOLS = ("skill", "activate_skill")


class Call:
    """The updates with one id, merged."""

    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self._first_title = ""
        self._terminal = ""
        self._exit_code = 0

    def merge(self, update: dict[str, Any]) -> None:
        self.fields |= {key: value for key, value in update.items() if value not in (None, {}, [])}
        self._first_title = self._first_title or update.get("title") or ""
        meta = update.get("_meta") or {}
        self._terminal += (meta.get("terminal_output_delta") or {}).get("data") or ""
        self._exit_code = (meta.get("terminal_exit") or {}).get("exit_code") or self._exit_code

    @property
    def finished(self) -> bool:
        return self.fields.get("status") in ("completed", "failed")

    @property
    def failed(self) -> bool:
        return self.fields.get("status") == "failed" or bool(self._exit_code)

    def name_and_arguments(self) -> tuple[str, Any]:
        given, name = self.fields.get("rawInput"), self._name()
        match given:
            case {"server": str(server), "tool": str(tool)}:
                return f"{server}.{tool}", self.fields["rawInput"].get("arguments")
        if loaded := _SKILL_TITLE.fullmatch(self.fields.get("title", "")):
            return name if name.lower() in _SKILL_TOOLS else "skill", given or {"skill": loaded[1]}
        if given:
            return name, given
        if name in _SKILL_TOOLS:
            return name, {"name": self.fields.get("title", "").partition(":")[0].strip('"')}
        if paths := [each["path"] for each in self.fields.get("locations", ())]:
            return name, {"path": paths[0]} if len(paths) == 1 else {"paths": paths}
        key = {"execute": "command", "search": "query"}.get(self.fields.get("kind", ""))
        return name, {key: self.fields.get("title")} if key else {}

    def request(self) -> dict[str, Any]:
        """All that says where the call will reach."""
        return self.fields | {"rawInput": self.name_and_arguments()[1], "rawOutput": None}

    def result(self) -> str:
        match self.fields.get("rawOutput"):
            case {"result": {"content": output}}:
                return text_of(output)
            case output:
                shown = [each for each in self.fields.get("content", ()) if each.get("type") == "content"]
                return self._terminal or text_of(shown or output)

    def _name(self) -> str:
        if name := self.fields.get("name"):
            return str(name)
        if in_id := _NAME_IN_ID.match(self.fields["toolCallId"]):
            return in_id[1]
        # Copilot titles a command with the model's own description of it.
        given = self.fields.get("rawInput")
        described = isinstance(given, dict) and "command" in given and given.get("description")
        if _NAME.fullmatch(self._first_title) and self._first_title != described:
            return self._first_title
        kind = self.fields.get("kind", "other")
        return str(kind if kind != "other" else self._first_title or kind)

"""Codex's transcripts, which it calls rollouts."""

import re

import msgspec
from msgspec import Raw, Struct

from .transcript import Row, Transcript, joined

_SKILL_FOLDER = re.compile(rb"skills(?:/\.system)?/([\w-]+)/")
_OFFERED = re.compile(rb"/([\w-]+)/SKILL\.md\)")
_MENTION = re.compile(r"\$([\w-]+)|\buse (?=([\w-]+))|(?<![\w-])([\w-]+) skill\b")
_FAILED = re.compile(rb'(?:exited with code |Exit code: |\\"exit_code\\": ?)-?[1-9]')
_STATUS_BYTES = 200
_CALLS = {"function_call", "custom_tool_call", "local_shell_call"}


class _Payload(Struct):
    type: str = ""
    role: str = ""
    name: str = ""
    message: Raw = Raw()
    item: Raw = Raw()
    content: Raw = Raw()
    arguments: Raw = Raw()
    input: Raw = Raw()
    action: Raw = Raw()
    output: Raw = Raw()
    source: Raw = Raw()


class _Part(Struct):
    text: str = ""


class CodexTranscript(Transcript):
    _is_replying = False
    _is_subagent = False

    def read(self, row: Row) -> None:
        if row.type not in ("session_meta", "event_msg", "response_item"):
            return
        payload = msgspec.json.decode(row.payload, type=_Payload)
        if row.type == "session_meta":
            self._is_subagent = b'"subagent"' in bytes(payload.source)
        elif row.type == "response_item":
            self._item(payload)
        elif payload.type == "user_message":
            self._words(msgspec.json.decode(payload.message, type=str))
        elif payload.type == "item_completed":
            # Since its history became paginated, Codex writes this in place of `user_message`.
            item = msgspec.json.decode(payload.item, type=_Payload)
            if item.type == "UserMessage":
                self._words(joined(part.text for part in msgspec.json.decode(item.content, type=list[_Part])))

    def _words(self, text: str) -> None:
        self._is_replying = False
        if self._is_subagent:
            return
        self.asked(text)
        # `use git` and `$HOME` name no skill, so only known names count.
        for name in {"".join(groups) for groups in _MENTION.findall(self.query.lower())} & self.known_skills:
            self.used(name, reliable=True)

    def _item(self, item: _Payload) -> None:
        is_reply = item.type in _CALLS or item.role == "assistant" or item.type == "reasoning"
        self.session.turns += is_reply and not self._is_replying
        self._is_replying = is_reply
        if item.type in _CALLS:
            self.session.tools[item.name or item.type] += 1
            # A patch to a skill's file is upkeep, not use.
            if item.name != "apply_patch":
                for folder in _SKILL_FOLDER.finditer(item.arguments or item.input or item.action):
                    self.used(folder[1].decode(), reliable=True)
        elif item.output:
            output = memoryview(item.output)
            self.session.errors += any(map(_FAILED.search, (output[:_STATUS_BYTES], output[-_STATUS_BYTES:])))
        elif item.role in ("developer", "user"):
            self.known_skills.update(name.decode().lower() for name in _OFFERED.findall(item.content))

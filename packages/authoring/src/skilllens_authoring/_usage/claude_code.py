"""Claude Code's transcripts."""

import re

import msgspec
from msgspec import Raw, Struct

from .transcript import Row, Transcript, joined

_SKILL_FILE = re.compile(r"([^/\\]+)[/\\]SKILL\.md$")
_COMMAND = re.compile(r"<command-name>/?([^<\s]+)</command-name>")
_COMMAND_CHARS = 500


class _Block(Struct):
    type: str = ""
    text: str = ""
    name: str = ""
    is_error: bool | None = None
    input: Raw = Raw(b"{}")


class _Message(Struct):
    role: str = ""
    id: str | None = None
    content: str | list[_Block] = ""


class _Input(Struct):
    skill: str = ""
    name: str = ""
    file_path: str = ""


class ClaudeCodeTranscript(Transcript):
    _reply_id: str | None = None
    _command = ""

    def read(self, row: Row) -> None:
        # Rows of other types repeat messages, as they were sent to the API.
        if not row.message or row.type not in (None, "user", "assistant"):
            return
        message = msgspec.json.decode(row.message, type=_Message)
        blocks = [_Block("text", message.content)] if isinstance(message.content, str) else message.content
        self.session.key = row.session_id or self.session.key
        if (message.role or row.type) == "assistant":
            self._reply(message, blocks)
        else:
            self.session.errors += sum(
                bool(block.is_error) for block in blocks if block.type == "tool_result"
            )
            self._words(row, joined(block.text for block in blocks if block.type == "text"))

    def _words(self, row: Row, text: str) -> None:
        command, self._command = self._command, ""
        if command and text.startswith("Base directory for this skill:"):
            self.used(command, reliable=False)
        # A subagent's prompt is the model's own work.
        if row.is_meta or row.is_sidechain:
            return
        if text.startswith("<command-") and (named := _COMMAND.search(text, 0, _COMMAND_CHARS)):
            # What follows answers the command, and not the query before it.
            self.end_query()
            self._command = named[1]
        self.asked(text)

    def _reply(self, message: _Message, blocks: list[_Block]) -> None:
        # Each block of one reply has a row of its own.
        self.session.turns += message.id is None or message.id != self._reply_id
        self._reply_id = message.id
        for call in (block for block in blocks if block.type == "tool_use"):
            self.session.tools[call.name] += 1
            if call.name not in ("Skill", "Read"):
                continue
            given = msgspec.json.decode(call.input, type=_Input)
            if call.name == "Skill" and (skill := given.skill or given.name):
                self.used(skill, reliable=True)
            elif read := _SKILL_FILE.search(given.file_path[-_COMMAND_CHARS:]):
                self.used(read[1], reliable=False)

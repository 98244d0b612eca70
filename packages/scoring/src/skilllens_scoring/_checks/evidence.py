"""A recording, as one assertion may look at it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal, TypeVar

import msgspec
import trio

from skilllens_records import Recording, ToolCall
from skilllens_schema import Assertion, Case, FileTarget, Undecidable

from . import files, patterns
from .calls import Calls
from .reply import earlier_messages

T = TypeVar("T")

LIMIT_SECONDS = 60


class TrialEvidence:
    """`skilllens_schema.Evidence` says what each member means."""

    def __init__(self, assertion: Assertion, case: Case, recording: Recording, calls: Calls) -> None:
        self.recording = recording
        self.calls = calls if recording.calls_known else None
        self.source: Literal["reply", "file", "transcript", "file-names"]
        self.source = "file" if assertion.file else assertion.source
        self._target, self._case = assertion.file, case

    @cached_property
    def text(self) -> str:
        if self._target:
            return files.read_text(files.find(self._target, self.recording.files))
        if self.source == "file-names":
            return "\n".join(file.path for file in self.recording.produced)
        if self.source == "transcript":
            return "\n".join(msgspec.json.encode(line).decode() for line in _transcript(self.recording))
        return self.recording.output

    @property
    def earlier(self) -> Sequence[str]:
        return earlier_messages(self.recording) if self.source == "reply" else ()

    @property
    def files(self) -> Mapping[str, bytes | None]:
        return {file.path: file.content for file in self.recording.files}

    def file(self) -> str:
        return files.find(self._own_target(), self.recording.files).path

    def paths(self, glob: str | None = None) -> Mapping[str, bool]:
        target = self._own_target() if glob is None else FileTarget((glob,), glob=True)
        return {file.path: not file.untouched for file in self.recording.files if target.names(file.path)}

    def removed(self) -> Sequence[str]:
        seeded, left = (seed.path for seed in self._case.workspace or ()), self.files
        return [path for path in seeded if path not in left and self._own_target().names(path)]

    async def count(self, pattern: str, text: str, most: int | None = None) -> int:
        if most == 1:
            return int(await patterns.search(pattern, text))
        found = await patterns.count(pattern, text)
        return found if most is None else min(found, most)

    async def in_thread(self, work: Callable[[], T]) -> T:
        with trio.move_on_after(LIMIT_SECONDS):
            return await trio.to_thread.run_sync(work, abandon_on_cancel=True)
        raise Undecidable(f"it ran past the limit of {LIMIT_SECONDS} s")

    async def schema_violation(self, schema: dict[str, Any], text: str) -> str | None:
        from .json_schema import violation

        return await self.in_thread(partial(violation, schema, text))

    def _own_target(self) -> FileTarget:
        if self._target is None:
            raise Undecidable("it names no file")
        return self._target


def _transcript(recording: Recording) -> Iterator[dict[str, Any]]:
    """Users' patterns are written for these keys, so a new field of an event does not join them."""
    for event in (event for session in recording.sessions for event in session.events):
        if isinstance(event, ToolCall):
            keys = ("name", "arguments", "result", "failed", "rejected")
            yield {"type": "tool_call"} | {key: getattr(event, key) for key in keys}
        elif event.role == "assistant":
            yield {"type": "message", "role": event.role, "text": event.text}

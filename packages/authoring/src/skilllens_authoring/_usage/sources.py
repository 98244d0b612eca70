"""Finding logs and transcripts, and streaming their lines."""

import codecs
import io
import os
import sqlite3
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from skilllens_schema import UserError
from skilllens_schema._internal import counted

from . import logs
from .claude_code import ClaudeCodeTranscript
from .codex import CodexTranscript
from .history import Usage, bare_name
from .transcript import Row, Transcript

MAX_LINE_BYTES = 16_000_000
# Decoded, an object takes thirty times the bytes of `{}`.
_MAX_LINE_OBJECTS = 500_000
_LOGS = {
    "skill_log": ("skill_usage_log.jsonl", logs.read_trigger),
    "query_log": ("all_queries_log.jsonl", logs.read_query),
    "telemetry_log": ("session_telemetry_log.jsonl", logs.read_telemetry),
}


class Sources(Struct, frozen=True, kw_only=True):
    """Where to read. Without `transcripts`, a log that is not named is looked for in `~/.claude`."""

    skill_log: Path | None = None
    query_log: Path | None = None
    telemetry_log: Path | None = None
    transcripts: tuple[Path, ...] = ()
    """Files, or folders to search, of Claude Code or Codex."""


class Reading(Struct):
    """What was read at one of the sources."""

    path: Path
    files: int = 0
    lines: int = 0
    broken: int = 0
    """Lines that were skipped: not JSON, of the wrong shape, or too long."""

    def __str__(self) -> str:
        skipped = f", {counted(self.broken, 'broken line')} skipped" if self.broken else ""
        return f"{self.path}: {counted(self.files, 'file')}, {counted(self.lines, 'line')}{skipped}"


@contextmanager
def read_usage(
    sources: Sources,
    known_skills: Collection[str] = (),
    *,
    queries: bool = True,
    sessions: bool = True,
) -> Iterator[tuple[Usage, list[Reading]]]:
    """The usage, for as long as the block lasts, and what was read. Raises `UserError`.

    Codex takes a skill's name in a query as a trigger, so it helps to name `known_skills`. Turn off `queries`
    or `sessions` to leave the logs that hold them unread.
    """
    with closing(Usage()) as usage:
        try:
            readings = list(_read_logs(usage, sources, queries, sessions))
            readings += _read_transcripts(usage, sources.transcripts, {*map(bare_name, known_skills)})
        except OSError as error:
            raise UserError(f"{error.filename} cannot be read: {error.strerror}") from error
        except sqlite3.OperationalError as error:
            raise UserError(f"the temporary folder cannot hold what was read: {error}") from error
        yield usage, readings


def _read_logs(usage: Usage, sources: Sources, queries: bool, sessions: bool) -> Iterator[Reading]:
    for key, (name, read) in _LOGS.items():
        named, default = getattr(sources, key), Path.home() / ".claude" / name
        is_wanted = sessions if key == "telemetry_log" else queries
        if is_wanted and (named or (not sources.transcripts and os.path.exists(default))):
            reading = Reading(named or default)
            _stream(reading.path, partial(read, usage), reading)
            yield reading


def _read_transcripts(usage: Usage, places: Collection[Path], known: set[str]) -> Iterator[Reading]:
    seen: set[str] = set()
    for place in places:
        reading = Reading(place)
        for path in _transcript_files(place):
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                _read_transcript(usage, path, known, reading)
        yield reading


def _transcript_files(place: Path) -> Iterator[Path]:
    if not os.path.isdir(place):
        yield place
    for folder, folders, names in os.walk(place):
        folders.sort()
        found = (Path(folder, name) for name in sorted(names) if name.endswith(".jsonl"))
        yield from filter(os.path.isfile, found)


def _read_transcript(usage: Usage, path: Path, known: set[str], reading: Reading) -> None:
    key, decode = ascii(os.fspath(path)), msgspec.json.Decoder(Row).decode
    claude_code, codex = ClaudeCodeTranscript(usage, key, known), CodexTranscript(usage, key, known)

    def read(line: bytes, _: int) -> None:
        row = decode(line)
        transcript: Transcript = codex if row.payload else claude_code
        transcript.session.time = row.timestamp or transcript.session.time
        transcript.read(row)

    _stream(path, read, reading)
    claude_code.end()
    codex.end()


def _stream(path: Path, read: Callable[[bytes, int], None], reading: Reading) -> None:
    reading.files += 1
    with io.BufferedReader(io.FileIO(path), 1 << 20) as file:
        if file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UserError(f"{path} is UTF-16 text; save it as UTF-8")
        for line in iter(partial(file.readline, MAX_LINE_BYTES), b""):
            if line.isspace():
                continue
            reading.lines += 1
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                reading.broken += 1
                while (rest := file.readline(1 << 20)) and not rest.endswith(b"\n"):
                    pass
                continue
            if len(line) > _MAX_LINE_OBJECTS and line.count(b"{") > _MAX_LINE_OBJECTS:
                reading.broken += 1
                continue
            try:
                read(line.removeprefix(codecs.BOM_UTF8), reading.lines)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                reading.broken += 1

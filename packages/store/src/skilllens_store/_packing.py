"""Records as JSON, with the contents of their files kept apart by hash."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from skilllens_records import File, Recording, SkillSnapshot, Trial

from ._database import Database

T = TypeVar("T")

_COMPRESSED_FROM_BYTES = 2_000
NO_SKILL = "-"


class Blobs:
    """Contents by their digests, on their way into a store."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        self.size = 0

    def add(self, digest: str, content: bytes) -> None:
        if digest not in self.contents:
            self.contents[digest] = content
            self.size += len(content)


def pack(record: Any) -> bytes:
    try:
        encoded = msgspec.json.encode(record)
    except UnicodeEncodeError:
        # A file name or an argument that is not UTF-8.
        import json

        encoded = json.dumps(msgspec.to_builtins(record), ensure_ascii=False).encode(errors="replace")
    return encoded if len(encoded) < _COMPRESSED_FROM_BYTES else zlib.compress(encoded, 1)


def unpack(packed: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(packed if packed[:1] == b"{" else zlib.decompress(packed), type=kind)


def set_aside(files: Iterable[File], blobs: Blobs) -> tuple[File, ...]:
    """`files` without their contents, which go into `blobs`."""
    bare = []
    for file in files:
        if file.content is not None:
            blobs.add(file.digest, file.content)
        bare.append(replace(file, content=None))
    return tuple(bare)


def set_skill_aside(skill: SkillSnapshot, blobs: Blobs) -> str:
    packed = pack(replace(skill, files=set_aside(skill.files, blobs)))
    digest = hashlib.sha256(packed).hexdigest()
    blobs.add(digest, packed)
    return digest


class Unpacker:
    """Puts stored records together again."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._skills: dict[tuple[str, bool], SkillSnapshot] = {}

    def recording(self, packed: bytes, *, contents: bool) -> Recording:
        recording = unpack(packed, Recording)
        if not contents:
            return recording
        return replace(
            recording, files=self._filled(recording.files), repository=self._filled(recording.repository)
        )

    def trial(self, packed: bytes, skills: str, *, contents: bool) -> Trial:
        trial, (own, *rivals) = unpack(packed, Trial), skills.split()
        return replace(
            trial,
            skill=None if own == NO_SKILL else self._skill(own, contents),
            rivals=tuple(self._skill(each, contents) for each in rivals),
            workspace=self._filled(trial.workspace) if contents and trial.workspace else trial.workspace,
        )

    def digests_in_use(self) -> Iterator[str]:
        skills: set[str] = set()
        for named, trial, recording in self._database.rows("SELECT skills, trial, recording FROM recordings"):
            skills.update(named.split())
            seeds, left = unpack(trial, Trial).workspace or (), unpack(recording, Recording)
            yield from (file.digest for file in (*seeds, *left.files, *left.repository))
        for digest in skills - {NO_SKILL}:
            yield from (digest, *(file.digest for file in unpack(self.blob(digest), SkillSnapshot).files))

    def _skill(self, digest: str, contents: bool) -> SkillSnapshot:
        if (digest, contents) not in self._skills:
            skill = unpack(self.blob(digest), SkillSnapshot)
            self._skills[digest, contents] = (
                replace(skill, files=self._filled(skill.files)) if contents else skill
            )
        return self._skills[digest, contents]

    def _filled(self, files: Iterable[File]) -> tuple[File, ...]:
        return tuple(replace(file, content=self.blob(file.digest)) if file.digest else file for file in files)

    def blob(self, digest: str) -> bytes:
        row = self._database.one("SELECT content FROM blobs WHERE digest = ?", digest)
        if not row or hashlib.sha256(row[0]).hexdigest() != digest:
            raise msgspec.DecodeError(f"the file {digest[:12]} is missing or altered")
        return bytes(row[0])

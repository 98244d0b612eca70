"""The contents of a plan's files: read once, and in memory only while that costs little."""

import hashlib
import os
import tempfile
import weakref
from collections import deque
from functools import cached_property
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from skilllens_records import File, SkillSnapshot, Trial
from skilllens_schema import UserError

_HELD_BYTES = 32_000_000
_ALWAYS_HELD_BYTES = 1_024
_BULKY_BYTES = 8_000_000


class Contents:
    """Makes the `File`s of a plan. Past an allowance their `content` is `None` until `fill` brings it back.

    It waits in a temporary file, so an edit during the run cannot reach a trial whose digest is already known.
    """

    def __init__(self) -> None:
        self._read: dict[Path, File] = {}
        self._held: dict[str, bytes] = {}
        self._room = _HELD_BYTES
        self._offsets: dict[str, int] = {}
        # The two arms take turns, and trials that run side by side share one copy.
        self._recent: deque[dict[str, bytes]] = deque(maxlen=2)

    def read(self, source: Path, path: str, *, executable: bool) -> File:
        """The file at `source`, under the name `path`."""
        if source not in self._read:
            try:
                content = source.read_bytes()
            except OSError as error:
                raise UserError(f"{source}: cannot be read: {error.strerror}") from error
            self._read[source] = self._kept(as_file(path, content))
        return replace(self._read[source], path=path, mode=_mode(executable))

    def fill(self, trial: Trial) -> Trial:
        """`trial` with the content of every file."""
        if not self._offsets:
            return trial
        loaded: dict[str, bytes] = {}

        def filled(files: tuple[File, ...]) -> tuple[File, ...]:
            return tuple(
                replace(file, content=self._load(file, loaded)) if file.content is None else file
                for file in files
            )

        def whole(skill: SkillSnapshot) -> SkillSnapshot:
            return replace(skill, files=filled(skill.files))

        trial = replace(
            trial,
            skill=trial.skill and whole(trial.skill),
            rivals=tuple(map(whole, trial.rivals)),
            workspace=trial.workspace and filled(trial.workspace),
            container=trial.container and replace(trial.container, context=filled(trial.container.context)),
        )
        self._recent.append(loaded)
        return trial

    def is_bulky(self, trial: Trial) -> bool:
        """Whether `fill` would bring much into memory that no recent trial shares."""
        if not self._offsets:
            return False
        skills = filter(None, (trial.skill, *trial.rivals))
        files = [*(file for skill in skills for file in skill.files), *(trial.workspace or ())]
        absent = (file for file in files if file.content is None)
        unshared = (file for file in absent if not any(file.digest in each for each in self._recent))
        return sum(file.size for file in unshared) > _BULKY_BYTES

    def _kept(self, file: File) -> File:
        assert file.content is not None
        if file.digest not in self._held and file.digest not in self._offsets:
            if file.size <= max(self._room, _ALWAYS_HELD_BYTES):
                self._held[file.digest] = file.content
                self._room -= file.size
            else:
                self._set_aside(file.digest, file.content)
        return replace(file, content=self._held.get(file.digest))

    def _set_aside(self, digest: str, content: bytes) -> None:
        try:
            self._offsets[digest] = self._spool.tell()
            self._spool.write(content)
            self._spool.flush()
        except OSError as error:
            raise UserError(
                f"the run's large files cannot be kept in {tempfile.gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from error

    def _load(self, file: File, loaded: dict[str, bytes]) -> bytes:
        known = next((each[file.digest] for each in (loaded, *self._recent) if file.digest in each), None)
        loaded[file.digest] = known or os.pread(self._spool.fileno(), file.size, self._offsets[file.digest])
        return loaded[file.digest]

    @cached_property
    def _spool(self) -> IO[bytes]:
        spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, spool.close)
        return spool


def as_file(path: str, content: bytes, *, executable: bool = False) -> File:
    """A manifest entry with its content."""
    digest = hashlib.sha256(content).hexdigest()
    return File(path=path, size=len(content), mode=_mode(executable), digest=digest, content=content)


def digest_of(file: Path) -> str:
    """As in a manifest, without holding the content."""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"{file}: cannot be read: {error.strerror}") from error


def _mode(executable: bool) -> int:
    return 0o755 if executable else 0o644

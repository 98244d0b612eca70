"""A trial's files travel apart from it, so that each reaches a worker once."""

import os
import tempfile
import threading
from collections.abc import Callable
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import File, SkillSnapshot, Trial


class Unloaded(Struct, frozen=True):
    """A trial without the content of the files that have these digests."""

    trial: Trial
    digests: frozenset[str]


def unload(trial: Trial) -> tuple[Unloaded, dict[str, bytes]]:
    """The trial, and its files' contents by digest."""
    contents: dict[str, bytes] = {}

    def emptied(file: File) -> File:
        if not file.content:
            return file
        contents[file.digest] = file.content
        return replace(file, content=None)

    bare = _with_each_file(trial, emptied)
    return Unloaded(bare, frozenset(contents)), contents


class Hold:
    """A run's files on a worker: on disk to bound its memory, and nameless so that a crash leaves nothing."""

    def __init__(self) -> None:
        self._spool: IO[bytes] | None = None
        self._offsets: dict[str, int] = {}
        self._lock = threading.Lock()
        self._is_closed = False

    def add(self, contents: dict[str, bytes]) -> None:
        with self._lock:
            if self._is_closed:
                return
            self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115
            for digest in contents.keys() - self._offsets.keys():
                offset = self._spool.seek(0, os.SEEK_END)
                self._spool.write(contents[digest])
                self._spool.flush()
                self._offsets[digest] = offset

    def load(self, unloaded: Unloaded) -> Trial | None:
        """The whole trial, unless one of its files is not here."""

        def filled(file: File) -> File:
            if file.digest not in unloaded.digests:
                return file
            assert self._spool
            self._spool.seek(self._offsets[file.digest])
            return replace(file, content=self._spool.read(file.size))

        with self._lock:
            is_whole = unloaded.digests <= self._offsets.keys()
            return _with_each_file(unloaded.trial, filled) if is_whole else None

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._offsets.clear()
            if self._spool:
                self._spool.close()


def _with_each_file(trial: Trial, change: Callable[[File], File]) -> Trial:
    def changed(files: tuple[File, ...]) -> tuple[File, ...]:
        return tuple(map(change, files))

    def of_skill(skill: SkillSnapshot) -> SkillSnapshot:
        return replace(skill, files=changed(skill.files))

    return replace(
        trial,
        skill=trial.skill and of_skill(trial.skill),
        rivals=tuple(map(of_skill, trial.rivals)),
        workspace=trial.workspace and changed(trial.workspace),
        container=trial.container and replace(trial.container, context=changed(trial.container.context)),
    )

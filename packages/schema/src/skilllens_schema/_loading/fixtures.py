"""Files and folders on disk that a case names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from .._model.case import SeedFile
from .lfs import FETCH_LFS, is_lfs_pointer
from .reach import Reach
from .submodules import FETCH_SUBMODULES, is_empty_submodule

MAX_FILES = 2_000
MAX_BYTES = 50_000_000
_LEFT_OUT = {"__pycache__", ".DS_Store", ".skill-lens"}


class BadFixture(Exception):
    """The message says what is wrong with it."""


def read_fixture(
    source: Path, destination: str, reach: Reach, *, executable: bool = False, without: Iterable[Path] = ()
) -> list[SeedFile]:
    """The file or folder `source`, placed at `destination`. Nothing out of `reach`, or in `without`, is read."""
    if not os.path.exists(source):
        raise BadFixture(f"the fixture {source} does not exist")
    seeds: list[SeedFile] = []
    total, private = 0, [Path(os.path.realpath(path)) for path in without if os.path.exists(path)]
    try:
        for path, placed in _walk(source, PurePosixPath(destination), reach, ()):
            if any(map(path.is_relative_to, private)):
                continue
            status = path.stat()
            total += status.st_size
            if len(seeds) == MAX_FILES or total > MAX_BYTES:
                raise BadFixture(
                    f"the fixture {source} is past the limit of {MAX_FILES:,} files and {MAX_BYTES:,} bytes"
                )
            name = os.fsencode(placed).decode(errors="replace")
            if is_lfs_pointer(path):
                raise BadFixture(f"the fixture {path} is a Git LFS pointer, not the file: {FETCH_LFS}")
            runs = executable or bool(status.st_mode & 0o100)
            seeds.append(SeedFile(name, executable=runs, source=str(path)))
    except OSError as error:
        raise BadFixture(f"the fixture {error.filename} cannot be read: {error.strerror}") from error
    return seeds


def _walk(
    path: Path, placed: PurePosixPath, reach: Reach, trail: tuple[Path, ...]
) -> Iterator[tuple[Path, PurePosixPath]]:
    real = Path(os.path.realpath(path))
    if objection := reach.objection(real):
        raise BadFixture(f"the fixture {path} {objection}")
    if real.is_file():
        yield real, placed if placed.parts else PurePosixPath(path.name)
    elif real.is_dir() and real not in trail:
        if is_empty_submodule(real):
            raise BadFixture(f"the fixture {path} is an empty submodule: {FETCH_SUBMODULES}")
        for child in sorted(path.iterdir()):
            if child.name not in _LEFT_OUT:
                yield from _walk(child, placed / child.name, reach, (*trail, real))

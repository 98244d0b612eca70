"""A trial's folder: seeded before the agent starts, listed after it ends."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from skilllens_records import File, Limits
from skilllens_sandbox import Entry, Quota, Refused, Workspace

# Scripts and products write past the quota, and a recording is held in memory.
MAX_RECORDED_ENTRIES = 50_000
MAX_RECORDED_BYTES = 100_000_000
_PREFIX = "skill-lens-"


@contextmanager
def open_workspace(seeds: Sequence[File], limits: Limits, *, keep: bool) -> Iterator[Workspace]:
    """A new folder that holds the seed files."""
    quota = Quota(
        max_file_bytes=limits.max_file_bytes,
        max_files=limits.max_files,
        max_total_bytes=limits.max_total_bytes,
    )
    with (
        nullcontext(Workspace(Path(tempfile.mkdtemp(prefix=_PREFIX)), quota))
        if keep
        else Workspace.temporary(quota, prefix=_PREFIX)
    ) as workspace:
        workspace.write_many(
            {seed.path: seed.content or b"" for seed in seeds},
            executables={seed.path for seed in seeds if seed.mode & 0o100},
        )
        yield workspace


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with Workspace.temporary(prefix=_PREFIX) as workspace:
        yield workspace.root


def write_files(folder: Path, files: Iterable[File]) -> None:
    """Write files that we read ourselves, and so need no quota, into a folder that nothing else has touched."""
    for file in files:
        path = folder / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content or b"")
        path.chmod(file.mode)


def manifest(workspace: Workspace, seeds: Iterable[File], left_out: Sequence[str]) -> tuple[File, ...]:
    """Everything in the workspace but the folders `left_out`, sorted by path."""
    prefixes = tuple(f"{folder}/" for folder in left_out)
    ours = (entry for entry in workspace.entries() if not entry.path.startswith(prefixes))
    entries = list(islice(ours, MAX_RECORDED_ENTRIES + 1))
    if len(entries) > MAX_RECORDED_ENTRIES:
        raise Refused(f"it holds more than {MAX_RECORDED_ENTRIES:,} files, the most that can be recorded")
    files, room = [], MAX_RECORDED_BYTES
    for entry in entries:
        files.append(_describe(workspace, entry, room))
        room -= len(files[-1].content or b"")
    seeded = {(seed.path, seed.digest) for seed in seeds}
    files = [replace(file, untouched=True) if (file.path, file.digest) in seeded else file for file in files]
    return tuple(sorted(files, key=lambda file: file.path))


def _describe(workspace: Workspace, entry: Entry, room: int) -> File:
    file = File(path=entry.path, kind=entry.kind, size=entry.size, mode=entry.mode, target=entry.target)
    if entry.kind != "file":
        return replace(file, unread="it is not a regular file")
    if entry.size > room:
        return replace(file, unread=f"a recording holds at most {MAX_RECORDED_BYTES:,} bytes of files")
    try:
        content = workspace.read(entry.path, any_size=True)
    except Refused as refusal:
        return replace(file, unread=str(refusal))
    return replace(file, content=content, digest=hashlib.sha256(content).hexdigest())

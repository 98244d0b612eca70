"""Writing a report to a path, so that a failed write leaves the earlier report."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

# The file is a mount point, as in a container, or only its content is ours to change.
_CANNOT_BE_REPLACED = (errno.EBUSY, errno.EACCES, errno.EPERM, errno.EROFS)


def probe(path: Path) -> None:
    """Raise what writing would, and leave nothing behind."""
    if path.is_fifo() or _standard_stream(path):
        return
    if path.exists():
        path.open("a").close()
    else:
        parents = Path(os.path.realpath(path)).parents
        tempfile.TemporaryFile(dir=next(folder for folder in parents if folder.exists())).close()


def write(path: Path, content: bytes) -> None:
    """A link stays a link, and a pipe or a device is written to. Raises `OSError`."""
    if descriptor := _standard_stream(path):
        # Opened afresh, a file that holds the log would be emptied.
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(content)
    elif path.exists() and (not path.is_file() or path.parent.resolve() == Path("/dev/fd").resolve()):
        path.write_bytes(content)
    else:
        _write_file(Path(os.path.realpath(path)), content)


def _standard_stream(path: Path) -> int | None:
    """The descriptor of standard output or error, if `path` leads to the same place."""
    if not path.exists():
        return None
    return next((each for each in (1, 2) if os.path.samestat(path.stat(), os.fstat(each))), None)


def _write_file(path: Path, content: bytes) -> None:
    if not os.path.lexists(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _replace(path, content)
    elif path.stat().st_nlink > 1 or not os.access(path, os.W_OK):
        # A new file would part from the other names of this one, or get round its being read-only.
        _overwrite(path, content)
    else:
        try:
            _replace(path, content)
        except OSError as error:
            if error.errno not in _CANNOT_BE_REPLACED:
                raise
            _overwrite(path, content)


def _replace(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as staging:
        staged = Path(staging, "new")
        staged.write_bytes(content)
        if path.exists():
            shutil.copymode(path, staged)
        staged.replace(path)


def _overwrite(path: Path, content: bytes) -> None:
    """The part that needs new space goes first, while the earlier content can still be had back."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(content[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with path.open("r+b") as file:
        file.write(content[:size])
        file.truncate(len(content))

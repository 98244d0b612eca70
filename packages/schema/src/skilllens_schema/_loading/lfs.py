"""The stand-in that a checkout holds for a file when Git LFS has not fetched it."""

import re
from pathlib import Path

FETCH_LFS = "run `git lfs pull`, or set `lfs: true` for actions/checkout"
_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\n(ext-.*\n)*oid sha256:")
_MAX_POINTER_BYTES = 1024


def is_lfs_pointer(path: Path) -> bool:
    """Raises `OSError` if the file cannot be read."""
    with path.open("rb") as file:
        return bool(_POINTER.match(file.read(_MAX_POINTER_BYTES)))

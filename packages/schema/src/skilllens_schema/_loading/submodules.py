"""The empty folder that a checkout holds for a submodule that it has not fetched."""

import re
from pathlib import Path

FETCH_SUBMODULES = (
    "run `git submodule update --init --recursive`, or set `submodules: true` for actions/checkout"
)
_PATH = re.compile(r'^\s*path\s*=\s*"?(.*?)"?\s*$', re.MULTILINE)


def is_empty_submodule(folder: Path) -> bool:
    """`folder` is a real path. Git is not asked, since a downloaded archive has the same gap."""
    if any(folder.iterdir()):
        return False
    lists = (above / ".gitmodules" for above in folder.parents)
    return any(
        file.parent / path == folder
        for file in filter(Path.is_file, lists)
        for path in _PATH.findall(file.read_text(encoding="utf-8", errors="replace"))
    )

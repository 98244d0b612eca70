"""Files and folders that are written whole, or not at all."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from skilllens_records import File


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A path to make a file or folder at, which then becomes `path`. On a full disk, what was there stays."""
    staged = path.with_name(f"{path.name}.partial")
    _remove(staged)
    try:
        yield staged
        staged.replace(path)
    finally:
        _remove(staged)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_files(folder: Path, files: Iterable[File]) -> None:
    """The regular files among `files`. A path that would leave `folder` is passed over."""
    for file in files:
        relative = PurePosixPath(file.path)
        if file.content is not None and not relative.is_absolute() and ".." not in relative.parts:
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(file.content)


def write_text(path: Path, text: str) -> None:
    with whole(path) as staged:
        staged.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")

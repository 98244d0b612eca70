"""Where written suites go. Nothing of the user's is overwritten unasked, and nothing is half written."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, Literal

import msgspec

from skilllens_schema import Skill, UserError
from skilllens_schema._internal import MAX_FILE_BYTES

# At up to four bytes each, these leave room for the suffix in a 255-byte file name.
_MAX_STEM_CHARS = 57
_MAX_ASCII_STEM_CHARS = 228


def file_stem(name: str) -> str:
    stem = re.sub(r"[^\w-]+", "-", name).strip("-") or "skill"
    return stem[: _MAX_ASCII_STEM_CHARS if stem.isascii() else _MAX_STEM_CHARS]


def suite_path(skill: Skill, kind: Literal["starter", "drafted", "routing", "unit-tests"]) -> Path:
    """Where `run` will find a suite of this kind."""
    evals, stem = skill.folder / "evals", file_stem(skill.name)
    would_hide_suites = not os.path.isdir(evals) and any(skill.folder.glob("*.eval.yaml"))
    name = {
        "starter": f"{stem}.eval.yaml",
        "drafted": f"{stem}-drafted.eval.yaml",
        "routing": "trigger-evals.json" if would_hide_suites else "routing.json",
        "unit-tests": "evals.json",
    }[kind]
    stays_beside = would_hide_suites or (
        os.path.exists(skill.folder / name) and not os.path.exists(evals / name)
    )
    return (skill.folder if stays_beside else evals) / name


def check_writable(target: Path, *, force: bool) -> None:
    """Raises `UserError` for what `write_suite` would refuse, before anything is paid for."""
    if os.path.isdir(target):
        raise UserError(f"{target} is a folder; name a file")
    if os.path.lexists(target) and not force:
        raise UserError(f"{target} already exists; pass --force to overwrite it")
    folder = next(each for each in target.absolute().parents if os.path.lexists(each))
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK | os.X_OK):
        raise UserError(f"{target} cannot be written: {folder} is not a writable folder")
    if os.path.exists(target) and not os.path.isfile(target):
        raise UserError(f"{target} is not a regular file; name one")


def write_suite(target: Path, content: Any, *, force: bool) -> None:
    """Write text as it is, and anything else as JSON. Raises `UserError`."""
    check_writable(target, force=force)
    if not isinstance(content, str):
        content = json.dumps(msgspec.to_builtins(content), indent=2, ensure_ascii=False) + "\n"
    if len(encoded := content.encode()) > MAX_FILE_BYTES:
        raise UserError(
            f"{target} would be past the limit of {MAX_FILE_BYTES:,} bytes an eval file; ask for fewer cases"
        )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        replace_file(target, encoded)
    except OSError as error:
        raise UserError(f"{target} cannot be written: {error.strerror}") from error


def replace_file(target: Path, content: bytes) -> None:
    """Moved into place, so that a failed write loses nothing and a link is never written through."""
    with tempfile.TemporaryDirectory(dir=target.parent) as staging:
        staged = Path(staging, "new")
        staged.write_bytes(content)
        if os.path.isfile(target):
            shutil.copymode(target, staged)
        staged.replace(target)


def read_text(path: Path) -> str:
    """Raises `UserError`."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
            raise UserError(f"{path} is not a regular file of at most {MAX_FILE_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text; save it as UTF-8") from error

"""Find and read files in a recorded workspace."""

import io
import posixpath
from collections.abc import Sequence

from skilllens_records import File
from skilllens_schema import FileTarget
from skilllens_schema._internal import listing


class Unreadable(Exception):
    """The workspace does not hold the file in a form that can be checked."""


class Missing(Unreadable):
    """Nothing in the workspace answers to the target."""


class NotText(Unreadable):
    """The file may be sound, but has no text."""


class Unrecorded(Exception):
    """The file is there, but the recording lacks its content. That is no fault of the skill."""


def describe(target: FileTarget) -> str:
    """The target as its author wrote it."""
    return " or ".join(target.patterns)


def find(target: FileTarget, files: Sequence[File]) -> File:
    """The one regular file that `target` names."""
    found = [file for file in files if target.names(file.path) and (file.kind == "file" or not target.glob)]
    if not found:
        raise Missing(f"no file matched {describe(target)}")
    if len(found) > 1:
        paths = listing(sorted(f.path for f in found))
        raise Unreadable(f"{len(found)} files matched {describe(target)}, not exactly one: {paths}")
    file = _follow_links(found[0], files)
    if file.kind != "file":
        raise Unreadable(f"{file.path} is not a regular file")
    return file


def read_text(file: File) -> str:
    """The text of a file that `find` returned, with any line ending as a newline."""
    if file.content is None:
        raise Unrecorded(f"{file.path} could not be read: {file.unread}")
    if file.is_document:
        refuse_damaged(file)
        if file.document is None or file.document.unread:
            why = file.document.unread if file.document else "its text was not taken"
            raise Unrecorded(f"{file.path} could not be read: {why}")
        return file.document.text
    try:
        return io.TextIOWrapper(io.BytesIO(file.content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise NotText(f"{file.path} is not UTF-8 text") from None


def refuse_damaged(file: File) -> None:
    if file.document and file.document.damage:
        raise Unreadable(f"{file.path} is damaged: {file.document.damage}")


def _follow_links(file: File, files: Sequence[File]) -> File:
    """The entry that a link leads to, or the last link if it dangles, loops or leaves the workspace."""
    unvisited = {f.path: f for f in files} if file.kind == "link" else {}
    while file.kind == "link":
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), file.target))
        if path not in unvisited:
            break
        file = unvisited.pop(path)
    return file

"""Find and read files in a recorded workspace."""

import io
import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase

from skilllens_records import File
from skilllens_schema import FileTarget

from ._checks import listing


class Unavailable(Exception):
    """The workspace does not hold the file in a form that can be checked."""


class Missing(Unavailable):
    """Nothing in the workspace answers to the target."""


class Unrecorded(Unavailable):
    """The file is there, but the recording lacks its content. That is no fault of the skill."""


def describe(target: FileTarget) -> str:
    """The target as its author wrote it."""
    return " or ".join(target.patterns)


def find(target: FileTarget, files: Sequence[File]) -> File:
    """The one regular file that `target` names."""
    patterns = [posixpath.normpath(pattern) for pattern in target.patterns]
    if target.glob:
        found = [f for f in files if f.kind == "file" and any(_matches(f.path, p) for p in patterns)]
    else:
        found = [f for f in files if f.path in patterns]
    if not found:
        raise Missing(f"no file matched {describe(target)}")
    if len(found) > 1:
        paths = listing(sorted(f.path for f in found))
        raise Unavailable(f"{len(found)} files matched {describe(target)}, not exactly one: {paths}")
    file = _follow_links(found[0], files)
    if file.kind != "file":
        raise Unavailable(f"{file.path} is not a regular file")
    return file


def read_text(file: File) -> str:
    """The text of a file that `find` returned, with any line ending as a newline."""
    if file.content is None:
        raise Unrecorded(f"{file.path} could not be read: {file.unread}")
    try:
        return io.TextIOWrapper(io.BytesIO(file.content), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise Unavailable(f"{file.path} is not UTF-8 text") from None


def _follow_links(file: File, files: Sequence[File]) -> File:
    """The entry that a link leads to, or the last link if it dangles, loops or leaves the workspace."""
    unvisited = {f.path: f for f in files} if file.kind == "link" else {}
    while file.kind == "link":
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), file.target))
        if path not in unvisited:
            break
        file = unvisited.pop(path)
    return file


def _matches(path: str, pattern: str) -> bool:
    names, segments = path.split("/"), pattern.split("/")
    return len(names) == len(segments) and all(map(fnmatchcase, names, segments))


def matches_deeply(path: str, pattern: str) -> bool:
    """A glob in which `**` stands for any number of folders."""
    head, deep, tail = posixpath.normpath(pattern).partition("**")
    if not deep:
        return _matches(path, head)
    names, fixed = path.split("/"), head.count("/")
    if fixed and not _matches("/".join(names[:fixed]), head.rpartition("/")[0]):
        return False
    return any(
        matches_deeply("/".join(names[skip:]), tail.removeprefix("/") if tail.startswith("/") else f"*{tail}")
        for skip in range(fixed, len(names))
    )

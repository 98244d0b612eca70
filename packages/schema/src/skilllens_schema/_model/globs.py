"""Patterns for paths in a workspace."""

import posixpath
from fnmatch import fnmatchcase


def glob_matches(pattern: str, path: str) -> bool:
    """A wildcard covers one folder level and matches a leading dot. `**` stands for any number of levels."""
    names = path.split("/")
    # How many of the names the parts so far can have covered. A set, so that no pattern is slow.
    covered = {0}
    for part in _parts(pattern):
        if part == "**":
            covered = set(range(min(covered), len(names) + 1))
        elif not (covered := {at + 1 for at in covered if at < len(names) and fnmatchcase(names[at], part)}):
            return False
    return len(names) in covered


def _parts(pattern: str) -> list[str]:
    """`**.md` is `**/*.md`, and a last `**` is all the files below."""
    parts = []
    for part in posixpath.normpath(pattern).split("/"):
        parts += ["**", part[1:]] if part.startswith("**") and part != "**" else [part]
    return [*parts, "*"] if parts[-1] == "**" else parts

"""The files that the Markdown of a `SKILL.md` links to."""

import os
import posixpath
import re
from collections.abc import Iterator

from .._parsing.reader import Reader
from .._parsing.tree import Node

_CODE_OR_LINK = re.compile(r"`[^`]*`|\]\(<?([^\s()<>#?]+)")
_NO_FILE = re.compile(r"[A-Za-z][\w+.-]+:|//|[${]")


def check_references(reader: Reader, body: str, first_line: int, *, strict: bool) -> None:
    """A target gets one message, however often it is linked."""
    first_links = dict(reversed(list(_links(body, first_line))))
    for target, link in first_links.items():
        parts = posixpath.normpath(target.replace("\\", "/")).split("/")
        if parts[0] in ("", "..", "~") or parts[0].endswith(":"):
            is_missing = parts[0] == ".." and not os.path.exists(reader.path.parent.joinpath(*parts))
            # In a plugin or a repository's own skills, a link to a neighbour works.
            if strict or is_missing or parts[0] != "..":
                message = f"{target!r} is outside the skill" + (", and does not exist" if is_missing else "")
                reader.warn(link, "outside-reference", message, "keep the file in the skill's folder")
        elif strict and len(parts) > 2:
            reader.warn(
                link, "deep-reference", f"{target!r} is more than one folder deep", "move the file up"
            )


def _links(body: str, first_line: int) -> Iterator[tuple[str, Node]]:
    fence = ""
    for number, line in enumerate(body.split("\n"), first_line):
        if fence:
            fence = "" if line.lstrip().startswith(fence) else fence
        elif opening := re.match(r"\s*(`{3,}|~{3,})", line):
            fence = opening[1]
        else:
            for link in _CODE_OR_LINK.finditer(line):
                if link[1] and not _NO_FILE.match(link[1]):
                    yield link[1], Node(link[1], number, link.start(1))

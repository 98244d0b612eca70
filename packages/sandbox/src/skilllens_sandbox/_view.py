"""The file system as a policy lets a command see it."""

import errno
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from ._policy import Policy

Access = Literal["readable", "writable", "hidden", "private"]


def rules_of(policy: Policy, system: Iterable[Path], private: Iterable[Path] = ()) -> dict[Path, Access]:
    """Access by real path, parents first, without the rules that would change nothing."""
    for path in policy.writable:
        if not os.path.exists(path):
            raise FileNotFoundError(errno.ENOENT, "A writable path does not exist", str(path))
    groups: list[tuple[Access, Iterable[Path]]] = [
        ("private", private),
        ("readable", (*system, *policy.readable)),
        ("writable", policy.writable),
        ("hidden", policy.hidden),
    ]
    wanted = {real(path): access for access, paths in groups for path in paths if os.path.exists(path)}
    # Hiding the host's /tmp must not take away the command's own.
    wanted |= {path: "private" for path in map(real, private) if wanted.get(path) == "hidden"}
    rules: dict[Path, Access] = {}
    for path, access in sorted(wanted.items()):
        changes_something = is_shared(path, rules) if access == "hidden" else access != _access(path, rules)
        if changes_something or access == "private":
            rules[path] = access
    return rules


def is_shared(path: Path, rules: Mapping[Path, Access]) -> bool:
    """Whether the command sees what the host has at this real path."""
    return _access(path, rules) in ("readable", "writable")


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def links_to(path: Path) -> dict[Path, Path]:
    """Every symbolic link that is crossed on the way to `path`, with its target."""
    links: dict[Path, Path] = {}
    pending = [Path(path).absolute()]
    while pending:
        current = pending.pop()
        for step in filter(os.path.islink, (current, *current.parents)):
            if (link := real(step.parent) / step.name) not in links:
                links[link] = link.readlink()
                pending.append(link.parent / links[link])
    return links


def _access(path: Path, rules: Mapping[Path, Access]) -> Access:
    return next((rules[each] for each in (path, *path.parents) if each in rules), "hidden")

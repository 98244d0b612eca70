"""Names for different skills that call themselves the same, as in two plugins of one repository."""

import os
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from .._model.suite import Skill


def told_apart(groups: list[list[Skill]]) -> list[list[Skill]]:
    """Each group holds the copies of one skill. Where groups share a name, a folder goes before it."""
    by_name = defaultdict(list)
    for group in groups:
        by_name[group[0].name].append(group)
    return [group for namesakes in by_name.values() for group in _renamed(namesakes)]


def _renamed(namesakes: list[list[Skill]]) -> list[list[Skill]]:
    if len(namesakes) == 1:
        return namesakes
    folders = [Path(os.path.realpath(group[0].folder)) for group in namesakes]
    ways = [folder.relative_to(os.path.commonpath(folders)).parts or (".",) for folder in folders]
    depth = next(
        depth
        for depth in range(1, 1 + max(map(len, ways)))
        if len({way[:depth] for way in ways}) == len(ways)
    )
    renamed = []
    # The shortest way first, since that is likeliest to be the source.
    for way, (first, *copies) in sorted(
        zip(ways, namesakes, strict=True), key=lambda pair: (len(pair[0]), pair[0])
    ):
        folder = "/".join(way[:depth])
        renamed.append([replace(first, name=f"{folder}/{first.name}", namesake_folder=folder), *copies])
    return renamed

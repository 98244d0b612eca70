"""A case's workspace, and the checks that aim at its files."""

from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ..._model.case import FileTarget, SeedFile
from ..._parsing.reader import Fields, Reader
from ..._parsing.tree import Node
from ..._parsing.validity import glob_problem, path_problem
from .disk import read_copies

_DELIVERY_FOLDERS = (".agents", ".claude")


WORKSPACE_KEYS = ("files", "copy", "git", "setup")


def read_seeds(reader: Reader, fields: Fields) -> tuple[SeedFile, ...]:
    files = fields.get("files")
    seeds: dict[PurePosixPath, SeedFile] = {}
    folders: set[PurePosixPath] = set()
    for name, content in reader.mapping(files, "`files`").items():
        assert files
        path, text = PurePosixPath(name), reader.text(content, f"the content of {name!r}")
        if problem := path_problem(name):
            reader.error(files.key(name), "bad-path", f"the path {name!r} {problem}", "give a relative path")
        elif path in seeds or path in folders or not seeds.keys().isdisjoint(path.parents):
            message = f"{name!r} clashes with another file of this workspace"
            reader.error(files.key(name), "bad-path", message, "rename one")
        else:
            seeds[path] = SeedFile(str(path), text.encode())
            folders.update(path.parents)
    copied = [file for _, found in read_copies(reader, fields.get("copy"), "`copy`") for file in found]
    return tuple({seed.path: seed for seed in (*copied, *seeds.values())}.values())


class Targets:
    """Reads the file that a check is about."""

    def __init__(
        self,
        reader: Reader,
        seeds: tuple[SeedFile, ...] | None,
        skill_name: str | None,
        *,
        is_prepared: bool = False,
    ) -> None:
        self.is_prepared = is_prepared
        """A command adds to the seeds, so nobody knows yet what the workspace starts with."""
        self.named = False
        """Whether any check has named a file."""
        self._reader = reader
        self._seeds = seeds
        self._skill_name = skill_name

    def path(self, node: Node) -> FileTarget:
        path = self._reader.text(node, "a file's path")
        if node.value == path and (problem := path_problem(path)):
            self._reader.error(node, "bad-path", f"the path {path!r} {problem}", "give a relative path")
        return self._reachable(node, FileTarget((path,)))

    def glob(self, node: Node) -> FileTarget:
        reader = self._reader
        items = node.value if isinstance(node.value, list) else [node]
        if isinstance(node.value, list) and len({str(item.value) for item in items}) < 2:
            reader.error(
                node,
                "bad-glob",
                "a list of patterns needs two or more that differ",
                "give one pattern as text",
            )
        patterns = tuple(reader.text(item, "a pattern") for item in items)
        for item, pattern in zip(items, patterns, strict=True):
            if item.value == pattern and (problem := glob_problem(pattern, alone=item is node)):
                reader.error(
                    item, "bad-glob", f"the pattern {pattern!r} {problem}", "write one like 'out/*.md'"
                )
        return self._reachable(node, FileTarget(patterns, glob=True))

    def seeded(self, target: FileTarget) -> str | None:
        """A file that is there from the start, and that `target` names."""
        return next((seed.path for seed in self._seeds or () if target.names(seed.path)), None)

    def _reachable(self, node: Node, target: FileTarget) -> FileTarget:
        self.named = True
        if self._seeds is None:
            self._reader.error(
                node,
                "needs-workspace",
                "this names a file, but the case has no workspace",
                "add `workspace: {}`",
            )
        for pattern in target.patterns if self._skill_name else ():
            parts = PurePosixPath(pattern).parts
            homes = ([folder, "skills", self._skill_name or ""] for folder in _DELIVERY_FOLDERS)
            if len(parts) > 3 and any(_starts_with(parts, home, target.glob) for home in homes):
                message = f"{pattern!r} reaches the copy of the skill that a product is given"
                self._reader.error(node, "bad-path", message, "name a file that the agent writes")
        return target


def _starts_with(wanted: tuple[str, ...], parts: list[str], glob: bool) -> bool:
    return all(
        fnmatchcase(part, each) if glob else part == each for part, each in zip(parts, wanted, strict=False)
    )

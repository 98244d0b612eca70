"""A temporary copy of a working tree as it was at a commit.

It is the working tree with its changes undone: only the files that differ come from git, and the rest are
copied from disk. So whatever a checkout does to a file (line endings, Git LFS, modes) is the same in both.
"""

import os
import shutil
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct

from .git import LINK, SUBMODULE, GitFailed, Repository, TreeEntry


class _Source(Struct, eq=False):
    """The outer repository or one of its submodules, at the commit that is wanted of it."""

    repository: Repository
    commit: str
    entries: dict[str, TreeEntry]
    changed: set[str]


class _Item(Struct):
    """An entry of a source. `name` is its path there."""

    source: _Source
    name: str

    @property
    def entry(self) -> TreeEntry:
        return self.source.entries[self.name]

    @property
    def changed(self) -> bool:
        return self.name in self.source.changed


class Checkout:
    """Holds only what was asked for with `restore`. Its methods take paths of the working tree, as of today.

    They raise `GitFailed`.
    """

    def __init__(self, repository: Repository, commit: str, scratch: Path) -> None:
        self.today = repository.root.resolve()
        # A skill at the root of a repository may be named after its folder.
        self.root = scratch.resolve() / self.today.name
        self.missing: dict[Path, str] = {}
        """The submodules whose earlier content cannot be had, each with the reason."""
        self._sources: list[_Source] = []
        self._items: dict[str, _Item] = {}
        self._order: list[str] = []
        self._written: set[str] = set()
        self._followed: set[str] = set()
        self._add(repository, commit)

    def place(self, path: Path) -> Path:
        """Where `path` is in the copy. What lies outside the repository has no past, and stays where it is."""
        relative = self._relative(path)
        return path if relative is None else self.root / relative

    def origin(self, placed: Path) -> Path:
        """The reverse of `place`."""
        return self.today / placed.relative_to(self.root) if placed.is_relative_to(self.root) else placed

    def restore(self, paths: Iterable[Path]) -> None:
        """Write what lay at and below `paths`, and what the links and submodules there led to."""
        pending = {relative for path in paths if (relative := self._relative(path)) is not None}
        while pending:
            reached = {name: path for path in pending for name in self._reached_by(path)}
            self._write(reached)
            asked, pending = pending, set()
            for name in reached.keys() - self._followed:
                self._followed.add(name)
                mode = self._items[name].entry.mode
                if mode == SUBMODULE and self._open_submodule(name):
                    pending |= asked
                elif mode == LINK and (target := self._target_of(name)) is not None:
                    pending.add(target)

    def restore_changes(self) -> None:
        """Write every file that was edited or deleted since, and every link, in the repositories met so far."""
        self._write(name for name, item in self._items.items() if item.entry.mode == LINK)
        self.restore([self.today / name for name, item in self._items.items() if item.changed])

    def has_changed(self, path: Path) -> bool:
        """Whether the commit had a file or link at `path` that is not there as it was."""
        item = self._items.get(str(self._relative(path)))
        return item is not None and item.changed

    def named(self, *file_names: str) -> list[Path]:
        """The files of the commit that have one of these names."""
        return [self.today / name for name in self._order if name.rpartition("/")[2] in file_names]

    def deleted(self, file_name: str) -> list[Path]:
        """The files of this name that are no longer where they were."""
        paths = self.named(file_name)
        return [path for path in paths if self.place(path).exists() and not os.path.lexists(path)]

    def submodules(self) -> list[Path]:
        """Those of the commit, in the repositories met so far."""
        return [self.today / name for name, item in self._items.items() if item.entry.mode == SUBMODULE]

    def unfetched_changes(self) -> Iterator[Path]:
        """The submodules that were added or moved to another commit, and are not checked out."""
        for source in self._sources:
            for name, commit in source.repository.submodules.items():
                folder = source.repository.root.resolve() / name
                if source.entries.get(name) != (SUBMODULE, commit) and not (folder / ".git").exists():
                    yield folder

    def lend_if_ignored(self, file: Path, destination: Path) -> bool:
        """Copy today's `file` into the copy, if git ignores it and so has no earlier version of it."""
        if not self._ignores(file) or os.path.lexists(destination):
            return False
        if not destination.resolve().is_relative_to(self.root):
            return False
        _copy(file, destination)
        return True

    def _ignores(self, file: Path) -> bool:
        for source in self._sources:
            if file.is_relative_to(root := source.repository.root.resolve()):
                inside = file.relative_to(root)
                if any(str(each) in source.repository.ignored for each in (inside, *inside.parents)):
                    return True
        return False

    def _relative(self, path: Path) -> PurePosixPath | None:
        """Links are followed as far as the repository, and not within it: they too may have changed."""
        absolute = Path(os.path.abspath(path))
        if absolute.is_relative_to(self.today):
            return PurePosixPath(absolute.relative_to(self.today))
        for start in (*reversed(absolute.parents), absolute):
            if (real := Path(os.path.realpath(start))).is_relative_to(self.today):
                return PurePosixPath(real.relative_to(self.today), absolute.relative_to(start))
        return None

    def _add(self, repository: Repository, commit: str) -> None:
        source = _Source(repository, commit, repository.entries(commit), repository.changed_since(commit))
        prefix = repository.root.resolve().relative_to(self.today)
        self._sources.append(source)
        self._items |= {os.path.normpath(f"{prefix}/{name}"): _Item(source, name) for name in source.entries}
        self._order = sorted(self._items)
        # Eval files reach as far as their repository, which they know by this folder.
        (self.root / prefix / ".git").mkdir(parents=True)

    def _reached_by(self, path: PurePosixPath) -> list[str]:
        """The entries at or below `path`, and any link or submodule on the way to it."""
        if not path.parts:
            return self._order
        # "0" is the character after "/".
        below = self._order[bisect_left(self._order, f"{path}/") : bisect_left(self._order, f"{path}0")]
        return [*below, *(name for name in map(str, (path, *path.parents)) if name in self._items)]

    def _write(self, names: Iterable[str]) -> None:
        new = [name for name in names if name not in self._written]
        self._written.update(new)
        from_git: dict[_Source, list[str]] = defaultdict(list)
        for name in new:
            item = self._items[name]
            if item.entry.mode == SUBMODULE:
                (self.root / name).mkdir(parents=True, exist_ok=True)
            elif item.changed:
                from_git[item.source].append(item.name)
            elif os.path.lexists(self.today / name):  # A sparse checkout lacks some.
                _copy(self.today / name, self.root / name)
        for source, files in from_git.items():
            self._write_from_git(source, files)
        for name in new:
            if self._items[name].entry.mode == LINK:
                self._keep_meaning_of_link(name)

    def _write_from_git(self, source: _Source, names: list[str]) -> None:
        repository = source.repository
        folder = self.place(repository.root)
        repository.write(source.commit, names, folder)
        for name in () if repository.trusts_modes else names:
            if (repository.root / name).is_file() and not (folder / name).is_symlink():
                shutil.copymode(repository.root / name, folder / name)

    def _keep_meaning_of_link(self, name: str) -> None:
        """A link that is absolute, or leaves the repository, would lead somewhere else from the copy."""
        link = self.root / name
        if link.is_symlink():
            text = link.readlink()
            target = Path(os.path.normpath((self.today / name).parent / text))
            if text.is_absolute() or not target.is_relative_to(self.today):
                link.unlink()
                link.symlink_to(self.place(target))

    def _target_of(self, name: str) -> PurePosixPath | None:
        link = self.root / name
        if not link.is_symlink():
            return None
        target = Path(os.path.normpath(link.parent / link.readlink()))
        return PurePosixPath(target.relative_to(self.root)) if target.is_relative_to(self.root) else None

    def _open_submodule(self, name: str) -> bool:
        """Add the submodule's entries at the commit that was recorded for it. False if they cannot be had."""
        item, folder = self._items[name], self.today / name
        commit, wanted_today = item.entry.id, item.source.repository.submodules.get(item.name)
        if (folder / ".git").exists():
            try:
                self._add(Repository(folder), commit)
            except GitFailed:
                self.missing[folder] = (
                    f"the submodule {name} lacks its earlier commit {commit[:12]}; fetch it"
                )
                return False
            return True
        if wanted_today is None:
            self.missing[folder] = f"the submodule {name} was removed, and its earlier content is not here"
        elif wanted_today != commit:
            self.missing[folder] = f"the submodule {name} is not checked out"
        return False


def _copy(file: Path, destination: Path) -> None:
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, destination, follow_symlinks=False)
    except OSError as error:
        raise GitFailed(f"{file} cannot be copied to a temporary folder: {error.strerror}") from error

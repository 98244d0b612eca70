"""Reading a repository's history. Nothing here changes the repository."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from skilllens_runners._internal import scratch_folder

# Set inside a git hook, where they would point every command at the hook's own repository and index.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# With a split index, git would write half of our temporary one into the repository.
_SETTINGS = ("log.follow=false", "log.showSignature=false", "core.splitIndex=false", "index.sparse=false")
# A clone can hold a bare repository of the author's, whose configuration names programs.
_SETTINGS_FOR_SAFETY = ("safe.bareRepository=explicit", "core.fsmonitor=false", "core.hooksPath=/dev/null")
LINK, SUBMODULE = "120000", "160000"


class GitFailed(Exception):
    """Git could not answer. The message is for the user."""


class TreeEntry(NamedTuple):
    """A file, link or submodule as git lists it."""

    mode: str
    id: str
    """Of its content or, for a submodule, of its commit."""


class Repository:
    """The repository that holds a folder."""

    def __init__(self, folder: Path) -> None:
        self.root = folder
        try:
            self.root = Path(self.git("rev-parse", "--show-toplevel").removesuffix("\n"))
        except GitFailed as failure:
            if "not a git repository" in str(failure):
                raise GitFailed("it is not in a git repository") from failure
            raise

    def git(self, *arguments: str, stdin: str = "", **variables: str) -> str:
        inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
        settings = [word for setting in (*_SETTINGS, *_SETTINGS_FOR_SAFETY) for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", "--literal-pathspecs", *settings, *arguments],
                cwd=self.root,
                env=inherited | {"LC_ALL": "C"} | variables,
                input=os.fsencode(stdin),
                capture_output=True,
            )
        except OSError as error:
            raise GitFailed(f"git cannot be run ({error.strerror}); install it") from error
        if done.returncode:
            raise GitFailed(f"git failed: {' '.join(done.stderr.decode(errors='replace').split())}")
        return os.fsdecode(done.stdout)

    @property
    def shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == "true"

    @property
    def superproject(self) -> "Repository | None":
        """The repository of which this one is a submodule."""
        outer = self.git("rev-parse", "--show-superproject-working-tree").removesuffix("\n")
        return Repository(Path(outer)) if outer else None

    @cached_property
    def trusts_modes(self) -> bool:
        """False where the disk cannot keep an executable bit, so that git takes no notice of it."""
        return self.git("config", "--type=bool", "--default=true", "core.fileMode").strip() == "true"

    @cached_property
    def ignored(self) -> set[str]:
        """The files and folders on disk that git ignores."""
        listed = self._listed("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        return {path.removesuffix("/") for path in listed}

    @cached_property
    def submodules(self) -> dict[str, str]:
        """The commit that each is meant to be at, by its path."""
        rows = (line.split("\t", 1) for line in self._listed("ls-files", "--stage"))
        return {path: facts.split()[1] for facts, path in rows if facts.startswith(SUBMODULE)}

    def relative(self, path: Path) -> PurePosixPath:
        return PurePosixPath(path.resolve().relative_to(self.root.resolve()))

    def read(self, commit: str, path: PurePosixPath) -> bytes | None:
        """The content of a regular file, or `None` if the commit has none there."""
        if not self.git("ls-tree", commit, "--", str(path)).startswith("100"):
            return None
        return os.fsencode(self.git("cat-file", "blob", f"{commit}:{path}"))

    def history(self, path: PurePosixPath, limit: int) -> Iterator[tuple[str, PurePosixPath]]:
        """The commits that touched a file since it was added, newest first, with its path in each.

        Only a byte-identical move is followed: `git log --follow` would also take a copy for one.
        """
        start: str | None = "HEAD"
        while start and limit > 0:
            commits = self.git("rev-list", f"--max-count={limit}", start, "--", str(path)).split()
            # What lay at this path before was another file.
            added = self.git(
                "log", "-1", "--format=%H", "--no-renames", "--diff-filter=A", start, "--", str(path)
            ).strip()
            commits = commits[: commits.index(added) + 1] if added in commits else commits
            yield from ((commit, path) for commit in commits)
            limit -= len(commits)
            source = self.moved_from(commits[-1], path) if commits else None
            start, path = (f"{commits[-1]}^", source) if source else (None, path)

    def moved_from(self, commit: str, path: PurePosixPath, similarity: int = 100) -> PurePosixPath | None:
        options = ("-r", "-z", f"-M{similarity}%", "--diff-filter=R", "--name-status", "--no-commit-id")
        fields = self.git("diff-tree", *options, commit).split("\0")
        sources = dict(zip(fields[2::3], fields[1::3], strict=False))
        return PurePosixPath(sources[str(path)]) if str(path) in sources else None

    def merge_base(self, revision: str) -> str:
        try:
            commit = self.git(
                "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
            ).strip()
            return self.git("merge-base", commit, "HEAD").strip()
        except GitFailed as failure:
            fix = (
                "this is a shallow clone; run `git fetch --unshallow`, or set `fetch-depth: 0`"
                if self.shallow
                else "fetch it, or check its spelling"
            )
            raise GitFailed(f"{revision} is unknown here, or shares no history with HEAD; {fix}") from failure

    def entries(self, commit: str) -> dict[str, TreeEntry]:
        """All that a commit holds, by path."""
        rows = (line.split("\t", 1) for line in self._listed("ls-tree", "-r", commit))
        return {path: TreeEntry(*facts.split()[::2]) for facts, path in rows}

    def changed_since(self, commit: str) -> set[str]:
        """The tracked files and links that may not be on disk as a commit has them."""
        options = ("--name-only", "--no-renames", "--no-relative", "--ignore-submodules=all")
        own_index = self.root / self.git("rev-parse", "--git-path", "index").removesuffix("\n")
        # `git diff` refreshes the index that it reads.
        with _temporary_index() as index:
            with suppress(FileNotFoundError):
                shutil.copy2(own_index, index)
            changed = self._listed("diff", *options, commit, "--", GIT_INDEX_FILE=index)
        # Git was told not to look at these, with `--assume-unchanged` or `--skip-worktree`.
        unwatched = (line[2:] for line in self._listed("ls-files", "-v") if line[0] in "hsS")
        return {*changed, *(path for path in unwatched if os.path.lexists(self.root / path))}

    def write(self, commit: str, paths: Collection[str], folder: Path) -> None:
        """Write files of a commit below `folder` as a checkout would, line endings and all."""
        with _temporary_index() as index:
            self.git("read-tree", "--no-sparse-checkout", commit, GIT_INDEX_FILE=index)
            options = ("-z", f"--prefix={folder}/", "--stdin")
            self.git("checkout-index", *options, stdin="\0".join(paths), GIT_INDEX_FILE=index)

    def _listed(self, command: str, *arguments: str, **variables: str) -> list[str]:
        return self.git(command, "-z", *arguments, **variables).split("\0")[:-1]


@contextmanager
def _temporary_index() -> Iterator[str]:
    with scratch_folder() as scratch:
        yield str(scratch / "index")


def head_commit() -> str:
    """Of the repository around the current folder."""
    return Repository(Path()).git("rev-parse", "HEAD").strip()

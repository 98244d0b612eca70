"""Reading a repository's history. Nothing here changes the repository."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from skilllens_runners._internal import scratch_folder

# Set inside a git hook, where they would point every command at the hook's own repository and index.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitFailed(Exception):
    """Git could not answer. The message is for the user."""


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

    def git(self, *arguments: str, **variables: str) -> str:
        inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
        try:
            done = subprocess.run(
                [
                    "git",
                    "--literal-pathspecs",
                    "-c",
                    "log.follow=false",
                    "-c",
                    "log.showSignature=false",
                    *arguments,
                ],
                cwd=self.root,
                env=inherited | {"LC_ALL": "C"} | variables,
                stdin=subprocess.DEVNULL,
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

    def changes_since(self, commit: str) -> list[Path]:
        """The files on disk that differ from a commit, deleted and untracked ones included."""
        changed = self.git("diff", "--name-only", "--no-renames", "--no-relative", "-z", commit, "--")
        untracked = self.git("ls-files", "--others", "--exclude-standard", "-z")
        return [self.root.resolve() / name for name in f"{changed}{untracked}".split("\0") if name]

    def gone_since(self, commit: str, name: str) -> list[PurePosixPath]:
        """The files of this name that a commit had, and that are no longer where they were."""
        listed = self.git(
            "diff", "-z", "--no-renames", "--diff-filter=D", "--name-only", "--no-relative", commit, "--"
        )
        return [path for path in map(PurePosixPath, listed.split("\0")) if path.name == name]

    @contextmanager
    def checked_out(self, commit: str, folder: PurePosixPath) -> Iterator[Path]:
        """A temporary copy of a folder as a checkout would write it, line endings and all."""
        with scratch_folder() as scratch:
            index, tree = {"GIT_INDEX_FILE": f"{scratch}/index"}, Path(scratch, self.root.name)
            prefix = [f"--prefix={folder}/"] if folder.parts else []
            self.git(
                "read-tree", "--no-sparse-checkout", *prefix, f"{commit}:{'/'.join(folder.parts)}", **index
            )
            self.git("checkout-index", "--all", f"--prefix={tree}/", **index)
            if (link := tree / folder / "SKILL.md").is_symlink() and not link.exists():
                target = PurePosixPath(os.path.normpath(folder / link.readlink()))
                link.unlink()
                link.write_bytes(os.fsencode(self.git("cat-file", "blob", f"{commit}:{target}")))
            yield tree / folder


def head_commit() -> str:
    """Of the repository around the current folder."""
    return Repository(Path()).git("rev-parse", "HEAD").strip()

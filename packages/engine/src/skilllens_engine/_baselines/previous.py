"""The version of a skill before the one on disk."""

from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from skilllens_schema import Skill, SkillEvals, UserError, parse_skill

from .checkout import Checkout
from .earlier import Earlier, earlier_in
from .git import GitFailed, Repository

MAX_COMMITS = 50


class NoBaseline(Exception):
    """There is no earlier version to be had. The message gives the cause."""

    def __init__(self, cause: str, *, is_new: bool = False) -> None:
        super().__init__(cause)
        self.is_new = is_new


def previous_version(evals: SkillEvals, scratch: Path) -> Earlier:
    """The skill at the newest commit with another `version` or, if it declares none, other text."""
    try:
        repository = Repository(evals.skill.folder)
        commit, path, earlier = _find(repository, evals.skill)
        checkout, folder = Checkout(repository, commit, scratch), repository.root / path.parent
        checkout.restore([folder])
        return earlier_in(checkout, replace(earlier, folder=checkout.place(folder)), evals)
    except (GitFailed, UserError) as failure:
        raise NoBaseline(str(failure)) from failure


def _find(repository: Repository, skill: Skill) -> tuple[str, PurePosixPath, Skill]:
    file = skill.folder / "SKILL.md"
    if file.is_symlink():
        raise NoBaseline(
            "its SKILL.md is a link, whose history is not the skill's; name the folder that it points to"
        )
    path, today = repository.relative(file), file.read_text(encoding="utf-8-sig")
    if repository.read("HEAD", path) is None:
        raise NoBaseline(
            "it is a new skill, or a newly moved one: its SKILL.md is not committed here", is_new=True
        )
    commits, edited = 0, False
    for commit, then in repository.history(path, MAX_COMMITS):
        commits += 1
        text = _text_at(repository, commit, then)
        if not (earlier := parse_skill(text, file).value):
            continue
        differs = text.splitlines() != today.splitlines()
        if earlier.version != skill.version if skill.version else differs:
            return commit, then, earlier
        edited |= differs
    if (
        commits
        and not edited
        and (source := repository.moved_from(commit, then, similarity=50))
        and commits < MAX_COMMITS
    ):
        raise NoBaseline(f"it was moved from {source} and edited in one commit; commit a move on its own")
    cause = _cause(repository, skill, commits, edited)
    raise NoBaseline(cause or "it is a new skill: its history holds no other version", is_new=not cause)


def _text_at(repository: Repository, commit: str, path: PurePosixPath) -> str:
    content = repository.read(commit, path)
    if content is None:
        raise NoBaseline(f"at commit {commit[:12]} its SKILL.md was not a regular file")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise NoBaseline(f"at commit {commit[:12]} its SKILL.md was not UTF-8 text") from None


def _cause(repository: Repository, skill: Skill, commits: int, edited: bool) -> str:
    causes = []
    if edited:
        causes.append(f"it was edited, but its version was not bumped from {skill.version}; raise `version`")
    if commits == MAX_COMMITS:
        causes.append(f"the search ends after {MAX_COMMITS} commits")
    elif repository.shallow:
        causes.append("this is a shallow clone; run `git fetch --unshallow`, or set `fetch-depth: 0`")
    return "; also, ".join(causes)

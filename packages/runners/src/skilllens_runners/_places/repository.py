"""A workspace as a git repository. Git runs in the sandbox, since the agent can write the repository's settings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from skilllens_records import File, Trial
from skilllens_sandbox import Completed, Unavailable

from .._scrub import mend
from .bundled import bash_command
from .place import Place

# With fixed dates, both arms and every repetition start from the same commits.
FIXED_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
START = """set -e
git init --quiet --template=
git symbolic-ref HEAD refs/heads/main
git config user.name Developer
git config user.email developer@example.com
git config commit.gpgsign false
git add --all
git commit --quiet --allow-empty --no-verify --message 'Initial commit'"""
_SECONDS = 10
_DIFF_BYTES = 1_000_000
_HISTORY_BYTES = 200_000_000
# A repository of our own that borrows the agent's objects and refs, and so reads none of its settings or hooks.
_BORROW = """set -e
export GIT_DIR="$TMPDIR/git" GIT_CONFIG_GLOBAL=/dev/null GIT_ALTERNATE_OBJECT_DIRECTORIES="$PWD/.git/objects"
git init --quiet --bare --template=
mkdir "$GIT_DIR/info"
for name in HEAD refs packed-refs info/exclude; do
  if [ -e ".git/$name" ]; then rm -rf "${GIT_DIR:?}/$name"; cp -R ".git/$name" "$GIT_DIR/$name"; fi
done
export GIT_WORK_TREE="$PWD"
"""
_CHANGES = """git log --format='commit %h%d %s' --branches HEAD --not "$START"
git read-tree "$START"
git add --all
git diff --cached "$START\""""


def is_of_a_repository(path: str) -> bool:
    return "/.git/" in f"/{path}"


async def head(place: Place, trial: Trial) -> str:
    """The commit that is checked out; empty if there is none, or git cannot be run."""
    done = await _run(place, trial, "git rev-parse --verify HEAD", 100)
    found = done and re.fullmatch(rb"([0-9a-f]{40})\n", done.stdout)
    return found[1].decode() if found else ""


async def changes_since(start: str, place: Place, trial: Trial) -> str:
    """For people and the judge to read. If git fails, the text says so."""
    done = await _run(place, trial, _CHANGES, _DIFF_BYTES, START=start)
    if done is None or done.timed_out or done.exit_code:
        said = done and done.stderr.decode(errors="replace").strip()[-300:]
        return f"[git could not show the changes: {said or f'it did not end within {_SECONDS} s'}]"
    cut = f"\n[{done.stdout_dropped:,} more bytes are cut]" if done.stdout_dropped else ""
    return done.stdout.decode(errors="replace") + cut


def may_hold_secrets(trial: Trial) -> bool:
    """Whether the agent can have seen a real credential."""
    runner = trial.runner
    return bool(runner.pass_env or (runner.product and runner.product.expose_logins) or trial.unconfined)


async def without_secrets(files: Sequence[File], place: Place, trial: Trial) -> tuple[File, ...]:
    """Git compresses what it keeps, so a committed credential would get past redaction."""
    if files and may_hold_secrets(trial):
        done = await _run(place, trial, "git cat-file --batch-all-objects --batch", _HISTORY_BYTES)
        if done and mend(done.stdout)[1]:
            return (File(path=".git/objects", unread="its history holds a credential"),)
    return tuple(files)


async def _run(place: Place, trial: Trial, text: str, most_bytes: int, **variables: str) -> Completed | None:
    """Confined even in a run that has turned the sandbox off. `None` if that cannot be."""
    async with place.scratch() as scratch:
        command = bash_command(trial, _BORROW + text, scratch, **variables)
        limits = replace(command, timeout_seconds=_SECONDS, max_output_bytes=most_bytes)
        try:
            return await place.run(replace(limits, isolation="required", network=False))
        except (OSError, Unavailable):
            return None

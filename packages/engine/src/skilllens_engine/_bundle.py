"""What an install of a skill would copy: its folder, without the answer key or secrets."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator
from fnmatch import translate
from pathlib import Path

from skilllens_records import File, SkillSnapshot
from skilllens_schema import Skill, UserError
from skilllens_store._internal import DATABASE

MAX_FILES = 1_000
MAX_BYTES = 100_000_000

_ANSWER_KEY = ("evals", "eval", "*.eval.yaml", "*.eval.yml", "evals.json", "eval.yaml")
_CLUTTER = (
    ".git",
    ".hg",
    ".svn",
    "node_modules",
    ".venv",
    "__pycache__",
    ".skill-lens",
    f"{DATABASE}*",
    "*.skill-lens.lock",
)
_SECRETS = (".env", ".env.*", ".npmrc", ".netrc", ".pypirc", "skill-lens.toml")
_LEFT_OUT = re.compile("|".join(map(translate, _ANSWER_KEY + _CLUTTER + _SECRETS)), re.IGNORECASE)


class BundleTooLarge(UserError):
    """A skill's folder is past the limits of a bundle."""


def snapshot(skill: Skill, withheld: Collection[Path], *, needs_files: bool) -> SkillSnapshot:
    """The skill without the `withheld` paths. Its size matters only if the agent `needs_files`."""
    try:
        # A skillmaker bundle may have cases before it has a skill.
        files = _read_bundle(skill.folder, withheld) if (skill.folder / "SKILL.md").exists() else ()
    except BundleTooLarge:
        if needs_files:
            raise
        files = (as_file("SKILL.md", (skill.folder / "SKILL.md").read_bytes()),)
    except OSError as error:
        raise UserError(f"{error.filename}: cannot be read: {error.strerror}") from error
    return SkillSnapshot(
        name=skill.name,
        tool_name=skill.tool_name,
        description=skill.description,
        body=skill.body,
        files=files,
        digest=_version_hash(files),
        when_to_use=skill.when_to_use,
        model_invocable=skill.model_invocable,
        user_invocable=skill.user_invocable,
        paths=skill.paths,
        arguments=skill.arguments,
    )


def as_file(path: str, content: bytes, *, executable: bool = False) -> File:
    """A manifest entry with its content."""
    digest = hashlib.sha256(content).hexdigest()
    return File(
        path=path, size=len(content), mode=0o755 if executable else 0o644, digest=digest, content=content
    )


def _read_bundle(folder: Path, withheld: Collection[Path]) -> tuple[File, ...]:
    files: list[File] = []
    root, total = folder.resolve(), 0
    for relative, path in _walk(root, (root,), "", {path.resolve() for path in withheld}):
        status = path.stat()
        total += status.st_size
        if len(files) == MAX_FILES or total > MAX_BYTES:
            raise BundleTooLarge(
                f"{folder}: a skill may bundle {MAX_FILES:,} files and {MAX_BYTES:,} bytes; "
                "move what the agent does not need out of its folder"
            )
        files.append(as_file(relative, path.read_bytes(), executable=bool(status.st_mode & 0o100)))
    return tuple(sorted(files, key=lambda file: file.path))


def _walk(
    root: Path, trail: tuple[Path, ...], prefix: str, withheld: set[Path]
) -> Iterator[tuple[str, Path]]:
    for entry in trail[-1].iterdir():
        real = Path(os.path.realpath(entry))
        name = os.fsencode(entry.name).decode(errors="replace")
        # SKILL.md is the skill, even where it is a link to a file kept elsewhere.
        if prefix + name != "SKILL.md" and (_LEFT_OUT.match(name) or _leads_astray(root, real, withheld)):
            continue
        if real.is_file():
            yield prefix + name, real
        elif real.is_dir() and real not in trail and not _is_our_output(real):
            yield from _walk(root, (*trail, real), f"{prefix}{name}/", withheld)


def _is_our_output(folder: Path) -> bool:
    """A store, or the iterations of `benchmark`: both hold answers."""
    return (folder / DATABASE).exists() or any(folder.glob("iteration-*/feedback.json"))


def _leads_astray(root: Path, real: Path, withheld: set[Path]) -> bool:
    if not real.is_relative_to(root):
        return True
    inside = real.relative_to(root)
    return any(map(_LEFT_OUT.match, inside.parts)) or any(
        root / part in withheld for part in (inside, *inside.parents[:-1])
    )


def _version_hash(files: tuple[File, ...]) -> str:
    # skillmaker's formula, so that both tools give one version one name.
    listed = [[file.path, f"sha256:{file.digest}"] for file in files if Path(file.path).name != ".gitkeep"]
    text = json.dumps(listed, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"

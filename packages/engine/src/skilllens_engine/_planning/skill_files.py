"""What an install of a skill would copy: its folder, without the answer key or secrets."""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import translate
from pathlib import Path

from msgspec.structs import replace

from skilllens_records import File, SkillSnapshot
from skilllens_schema import Case, Config, Skill, UserError
from skilllens_schema._internal import FETCH_LFS, FETCH_SUBMODULES, is_empty_submodule, is_lfs_pointer
from skilllens_store._internal import DATABASE

from .agents import capabilities_of
from .contents import Contents, as_file, digest_of
from .own_output import is_our_file, is_our_folder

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
    ".DS_Store",
    ".skill-lens",
    f"{DATABASE}*",
    "*.skill-lens.lock",
)
_SECRETS = (".env", ".env.*", ".npmrc", ".netrc", ".pypirc", "skill-lens.toml")
_LEFT_OUT = re.compile("|".join(map(translate, _ANSWER_KEY + _CLUTTER + _SECRETS)), re.IGNORECASE)


class BundleTooLarge(UserError):
    """A skill's folder is past the limits of a bundle."""


def needs_files(config: Config, cases: tuple[Case, ...] = ()) -> bool:
    """Whether a trial of these cases can reach more of a skill than its `SKILL.md`."""
    installs = any(capabilities_of(config, name).own_tools for name in config.runner_names)
    return installs or any(case.workspace is not None or case.scripts for case in cases)


def snapshot(
    skill: Skill, withheld: Collection[Path], contents: Contents, *, needs_files: bool
) -> SkillSnapshot:
    """The skill without the `withheld` paths. Its other files must be sound only if the agent `needs_files`."""
    try:
        paths = bundled(skill, withheld, refuse_gaps=needs_files)
    except BundleTooLarge:
        if needs_files:
            raise
        files: tuple[File, ...] = (as_file("SKILL.md", (skill.folder / "SKILL.md").read_bytes()),)
    else:
        files = tuple(contents.read(path, name, executable=_is_executable(path)) for name, path in paths)
    return SkillSnapshot(
        name=skill.own_name,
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


def with_files(skill: SkillSnapshot, files: Iterable[File]) -> SkillSnapshot:
    kept = tuple(files)
    return replace(skill, files=kept, digest=_version_hash(kept))


def bundled(skill: Skill, withheld: Collection[Path], *, refuse_gaps: bool = False) -> list[tuple[str, Path]]:
    """Each file's name in the bundle and its real path, sorted. Raises `BundleTooLarge`.

    With `refuse_gaps`, what git has not fetched is an error: an agent without it would fail, and blame the skill.
    """
    found: list[tuple[str, Path]] = []
    total = 0
    for name, path in _files_of(skill, withheld, refuse_gaps=refuse_gaps):
        total += path.stat().st_size
        if len(found) == MAX_FILES or total > MAX_BYTES:
            raise BundleTooLarge(
                f"{skill.folder}: a skill may bundle {MAX_FILES:,} files and {MAX_BYTES:,} bytes; "
                "move what the agent does not need out of its folder"
            )
        found.append((name, path))
    return sorted(found)


def visible(skill: Skill, withheld: Collection[Path], *, needs_files: bool) -> tuple[str, set[object]]:
    """All that an agent can learn of the skill. Two versions that agree in it give the same trials."""
    if not needs_files:
        file = skill.folder / "SKILL.md"
        return skill.own_name, {digest_of(file)} if file.exists() else set()
    files = (each for each in _files_of(skill, withheld) if _counts(each[0]))
    return skill.own_name, {(name, digest_of(path), _is_executable(path)) for name, path in files}


def _is_executable(path: Path) -> bool:
    return bool(path.stat().st_mode & 0o100)


def _files_of(
    skill: Skill, withheld: Collection[Path], *, refuse_gaps: bool = False
) -> Iterator[tuple[str, Path]]:
    # A skillmaker bundle may have cases before it has a skill.
    if not (skill.folder / "SKILL.md").exists():
        return
    root, private = skill.folder.resolve(), {path.resolve() for path in withheld}

    def walk(trail: tuple[Path, ...], prefix: str) -> Iterator[tuple[str, Path]]:
        for entry in trail[-1].iterdir():
            real = Path(os.path.realpath(entry))
            name = os.fsencode(entry.name).decode(errors="replace")
            # SKILL.md is the skill, even where it is a link to a file kept elsewhere.
            if prefix + name == "SKILL.md":
                yield name, real
            elif _LEFT_OUT.match(name) or _leads_astray(root, real, private):
                continue
            elif real.is_file() and not is_our_file(real):
                if refuse_gaps and is_lfs_pointer(real):
                    raise UserError(
                        f"{skill.name}: {prefix}{name} is a Git LFS pointer, not the file: {FETCH_LFS}"
                    )
                yield prefix + name, real
            elif real.is_dir() and real not in trail and not is_our_folder(real):
                if refuse_gaps and is_empty_submodule(real):
                    raise UserError(f"{skill.name}: {prefix}{name} is an empty submodule; {FETCH_SUBMODULES}")
                yield from walk((*trail, real), f"{prefix}{name}/")

    try:
        yield from walk((root,), "")
    except OSError as error:
        raise UserError(f"{error.filename}: cannot be read: {error.strerror}") from error


def _leads_astray(root: Path, real: Path, withheld: set[Path]) -> bool:
    if not real.is_relative_to(root):
        return True
    inside = real.relative_to(root)
    return any(map(_LEFT_OUT.match, inside.parts)) or any(
        root / part in withheld for part in (inside, *inside.parents[:-1])
    )


def _counts(path: str) -> bool:
    return Path(path).name != ".gitkeep"


def _version_hash(files: tuple[File, ...]) -> str:
    # skillmaker's formula, so that both tools give one version one name.
    listed = [[file.path, f"sha256:{file.digest}"] for file in files if _counts(file.path)]
    text = json.dumps(listed, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"

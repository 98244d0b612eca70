"""Writing a starter suite where the loader will find it."""

import os
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from skilllens_schema import InvalidInput, Skill, UserError, find_skills, load_suite
from skilllens_schema._internal import one_skill

from ._editor_schema import provide_schema
from ._files import suite_path, write_suite


def scaffold(path: str | os.PathLike[str], *, force: bool = False) -> Iterator[tuple[Skill, Path | None]]:
    """Write starter suites as it is iterated, giving each skill with its new file, or `None` if skipped.

    In a folder of skills, those that have evals are skipped. Raises `UserError`.
    """
    path = Path(path)
    skills = _skills_at(path)
    is_one_skill = os.path.isfile(path) or os.path.lexists(path / "SKILL.md")
    if force and not is_one_skill:
        raise UserError("--force applies to one skill; name that skill's folder")
    for skill in skills:
        target = suite_path(skill, "starter")
        # Also for a skill that is skipped, so that a fresh clone gets the schema that its suites name.
        schema = provide_schema(skill.folder, target.parent)
        yield skill, _write(target, schema, force) if is_one_skill or not _has_evals(skill) else None


def _skills_at(path: Path) -> list[Skill]:
    if not os.path.exists(path):
        raise UserError(f"{path} does not exist")
    # The skills' own evals stay unread: an unfinished suite must not stop a scaffold.
    skills = list(find_skills([path]))
    if not skills:
        raise UserError(f"no SKILL.md was found in {path}")
    return skills


def _has_evals(skill: Skill) -> bool:
    try:
        return any(entry.sources for entry in load_suite([one_skill(skill.folder)]).skills)
    except InvalidInput:
        return True  # The skill itself has loaded, so what is refused is an eval file.


def _write(target: Path, schema: str, force: bool) -> Path:
    starter = files(__package__).joinpath("starter.yaml").read_text(encoding="utf-8")
    write_suite(target, f"# yaml-language-server: $schema={schema}\n{starter}", force=force)
    return target

"""The skills of a project and of its user."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from skilllens_schema import Skill, UserError, find_skills

_NEVER_SEARCHED = {".git", "node_modules", ".venv", ".skill-lens", "evals"}
_SKILL_FOLDERS = (".claude/skills", ".agents/skills", ".codex/skills", "skills")
_DEEPEST = 6


def installed_skills(folders: Sequence[Path] = ()) -> dict[str, Skill]:
    """By name, the skills below `folders` or, without any, where agents look: the project, then the home.

    The first of a name wins, and one that cannot be read is left out with a warning.
    """
    if missing := [folder for folder in folders if not os.path.isdir(folder)]:
        raise UserError(f"{missing[0]} is not a folder")
    found: dict[str, Skill] = {}
    places = (
        [each for folder in folders for each in _search(folder, _DEEPEST)] if folders else _usual_places()
    )
    for place in {os.path.realpath(each): each for each in places}.values():
        try:
            for skill in find_skills([place]):
                found.setdefault(skill.name, skill)
        except UserError as error:
            warnings.warn(f"a skill was left out: {error}", stacklevel=2)
    return found


def _usual_places() -> Iterator[Path]:
    here, home = Path.cwd(), Path.home()
    root = next((each for each in (here, *here.parents) if os.path.exists(each / ".git")), here)
    yield from _search(Path(), 1)
    for base in (*(each for each in (here, *here.parents) if each.is_relative_to(root)), home):
        for name in _SKILL_FOLDERS:
            yield from _search(base / name, 2)
    if codex_home := os.environ.get("CODEX_HOME"):
        yield from _search(Path(codex_home, "skills"), 2)


def _search(folder: Path, depth: int) -> Iterator[Path]:
    if os.path.isfile(folder / "SKILL.md"):
        yield folder
    elif depth:
        _, names, _ = next(os.walk(folder), (None, list[str](), None))
        for name in sorted(set(names) - _NEVER_SEARCHED):
            yield from _search(folder / name, depth - 1)

"""The schema file that a starter suite points an editor at."""

import os
from pathlib import Path

from ._files import replace_file

_SHIPPED = Path(__file__).with_name("eval.schema.json")
_ROOT_SIGNS = (".git", "skill-lens.toml")


def provide_schema(skill_folder: Path, suite_folder: Path) -> str:
    """Refresh the project's copy of the schema, and say where a file in `suite_folder` finds it.

    A relative path holds in every clone. With no writable project around the skill, the installed file serves.
    """
    if (root := _project_around(skill_folder.resolve())) is None:
        return _SHIPPED.as_uri()
    copy = root / ".skill-lens" / _SHIPPED.name
    try:
        copy.parent.mkdir(exist_ok=True)
        if not os.path.lexists(ignore := copy.with_name(".gitignore")):
            ignore.write_text("*\n")
        replace_file(copy, _SHIPPED.read_bytes())
    except OSError:
        return _SHIPPED.as_uri()
    return Path(os.path.relpath(copy, suite_folder.resolve())).as_posix()


def _project_around(skill: Path) -> Path | None:
    marked = (
        each for each in (skill, *skill.parents) if any(os.path.exists(each / sign) for sign in _ROOT_SIGNS)
    )
    root = next(marked, Path.cwd())
    return root if root in skill.parents else None

"""Writing the version that a study speaks for over a skill's files."""

import os
from pathlib import Path

from skilllens_authoring._internal import replace_file
from skilllens_engine import Improvement
from skilllens_engine._internal import changes
from skilllens_schema import UserError


def apply_improvement(folder: Path, improvement: Improvement) -> list[Path]:
    """The files that were changed or removed. Raises `UserError`, with none touched, if one was edited meanwhile."""
    edits = changes(improvement.before, improvement.after) if improvement.after else {}
    try:
        for name, (before, _) in edits.items():
            if (folder / name).read_bytes() != before:
                raise UserError(f"{folder / name} was edited while the study ran, so nothing was applied")
        for name, (_, after) in edits.items():
            if after is None:
                (folder / name).unlink()
            else:
                replace_file(Path(os.path.realpath(folder / name)), after)
    except OSError as error:
        raise UserError(f"{error.filename} cannot be changed: {error.strerror}") from error
    return [folder / name for name in edits]

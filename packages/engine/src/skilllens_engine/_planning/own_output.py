"""Knowing what skill-lens wrote, wherever it was put.

Inside a skill it would show the agent the answers, and make each run one of a new version.
"""

import re
from pathlib import Path

from skilllens_store._internal import DATABASE

_OPENING_BYTES = 400
_REPORT_OPENINGS = (
    rb'\{\s*"run_id": ?"\d{8}-\d{6}-[0-9a-f]{6}"',  # JSON
    rb'(<\?xml[^>]*>\s*)?<testsuites name="skill-lens"',  # JUnit
    rb"## skill-lens: ",  # Markdown
    rb"## Skill Eval: .*\nDate: \d{4}-",  # The scorecard
    rb'<!doctype html>\s*(<[^>]*>\s*)*?<meta name="generator" content="skill-lens">',
)
_REPORT = re.compile(b"|".join(_REPORT_OPENINGS))


def is_our_file(file: Path) -> bool:
    """A report, or the `.gitignore` of a store."""
    with file.open("rb") as stream:
        opening = stream.read(_OPENING_BYTES)
    # A store that is just starting has made its database first, and may not have written this file whole.
    if file.name == ".gitignore" and file.with_name(DATABASE).exists():
        return opening in (b"", b"*\n") or DATABASE.encode() in opening
    return _REPORT.match(opening) is not None


def is_our_folder(folder: Path) -> bool:
    """A folder that was made for a store, a trial's folder, or the iterations of `benchmark`."""
    if (folder / DATABASE).exists() and _begins(folder / ".gitignore", b"*\n"):
        return True
    if (folder / "transcript.jsonl").exists() and _begins(folder / "run.json", b'{\n  "schemaVersion"'):
        return True
    return any(folder.glob("iteration-*/feedback.json"))


def _begins(file: Path, opening: bytes) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(opening)) == opening

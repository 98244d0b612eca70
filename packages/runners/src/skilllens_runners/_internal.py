"""For the other skill-lens packages alone. It may change with each minor version."""

from ._graders import run_checks
from ._reasoning import without_reasoning
from ._scrub import scrub
from ._workspace import scratch_folder

__all__ = ["run_checks", "scratch_folder", "scrub"]

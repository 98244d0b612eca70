"""For the other skill-lens packages alone. It may change with each minor version."""

from ._graders import run_checks
from ._scrub import scrub

__all__ = ["run_checks", "scrub"]

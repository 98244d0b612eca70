"""Score recordings against their cases, and decide a run's gate."""

from ._judge import Judge
from ._report import build_report
from ._score import score

__all__ = ["Judge", "build_report", "score"]

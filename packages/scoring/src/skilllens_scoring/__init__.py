"""Score recordings against their cases, and decide a run's gate."""

from ._judge import Judge
from ._measurements import measure
from ._report import build_report, contrast_verdicts
from ._score import score
from ._scripts import Grader

__all__ = ["Grader", "Judge", "build_report", "contrast_verdicts", "measure", "score"]

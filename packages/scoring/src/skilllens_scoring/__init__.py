"""Score recordings against their cases, and decide a run's gate."""

from ._checks.scripts import Grader
from ._judge.asking import Judge
from ._report import build_report, contrast_verdicts
from ._score import score
from ._stats.measurements import measure

__all__ = ["Grader", "Judge", "build_report", "contrast_verdicts", "measure", "score"]

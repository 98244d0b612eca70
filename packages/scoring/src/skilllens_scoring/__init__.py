"""Score recordings against their cases, and decide a run's gate."""

from ._benchmark import Pair, arm_result, build_benchmark
from ._blind import ask_for_evidence, compare_blind
from ._comparison import can_conclude, first_repeats, repeats_needed
from ._judge import Judge
from ._measurements import measure
from ._report import build_report
from ._score import score
from ._scripts import Grader

__all__ = [
    "Grader",
    "Judge",
    "Pair",
    "arm_result",
    "ask_for_evidence",
    "build_benchmark",
    "build_report",
    "can_conclude",
    "compare_blind",
    "first_repeats",
    "measure",
    "repeats_needed",
    "score",
]

"""For the other skill-lens packages alone. It may change with each minor version."""

from ._benchmark import Pair, arm_result, build_benchmark
from ._cases import PASSES_FOR_GOOD, case_results
from ._judge.blind import ask_for_evidence, compare_blind
from ._stats.comparison import can_conclude, first_repeats, repeats_needed

__all__ = [
    "PASSES_FOR_GOOD",
    "Pair",
    "arm_result",
    "ask_for_evidence",
    "build_benchmark",
    "can_conclude",
    "case_results",
    "compare_blind",
    "first_repeats",
    "repeats_needed",
]

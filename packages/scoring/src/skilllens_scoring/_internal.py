"""For the other skill-lens packages alone. It may change with each minor version."""

from ._benchmark import Pair, arm_result, build_benchmark
from ._judge.blind import ask_for_evidence, compare_blind
from ._stats.comparison import can_conclude, first_repeats, repeats_needed

__all__ = [
    "Pair",
    "arm_result",
    "ask_for_evidence",
    "build_benchmark",
    "can_conclude",
    "compare_blind",
    "first_repeats",
    "repeats_needed",
]

"""For the other skill-lens packages alone. It may change with each minor version."""

from ._benchmark import Pair, arm_result, build_benchmark
from ._cases import PASSES_FOR_GOOD, case_results, credit
from ._judge.asking import Unreadable, only_object
from ._judge.blind import ask_for_evidence, compare_blind
from ._judge.rubric import score_rubric
from ._stats.comparison import can_conclude, first_repeats, repeats_needed
from ._stats.effects import can_show_an_effect, effect_of
from ._stats.intervals import wilson
from ._stats.judges import judge_figures, share

__all__ = [
    "PASSES_FOR_GOOD",
    "Pair",
    "Unreadable",
    "arm_result",
    "ask_for_evidence",
    "build_benchmark",
    "can_conclude",
    "can_show_an_effect",
    "case_results",
    "compare_blind",
    "credit",
    "effect_of",
    "first_repeats",
    "judge_figures",
    "only_object",
    "repeats_needed",
    "score_rubric",
    "share",
    "wilson",
]

"""For the other skill-lens packages alone. It may change with each minor version."""

from skilllens_runners._internal import scratch_folder

from ._ask import ask
from ._benchmark import BenchmarkRun
from ._benchmark_plan import benchmark_config, plan_benchmark
from ._settings import model_for_products, refuse_unread_flags
from ._single import plan_trial
from ._trust import describe, remember

__all__ = [
    "BenchmarkRun",
    "ask",
    "benchmark_config",
    "describe",
    "model_for_products",
    "plan_benchmark",
    "plan_trial",
    "refuse_unread_flags",
    "remember",
    "scratch_folder",
]

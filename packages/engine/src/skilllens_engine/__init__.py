"""Plan, run and score a skill-lens suite."""

from ._ask import ask
from ._benchmark import BenchmarkRun
from ._benchmark_plan import benchmark_config, plan_benchmark
from ._forecast import Forecast
from ._keeper import Keeping
from ._plan import Plan, plan
from ._regrade import plan_regrade, stored_report
from ._run import run
from ._seams import Sink
from ._selection import Selection
from ._settings import model_for_products
from ._single import plan_trial

__all__ = [
    "BenchmarkRun",
    "Forecast",
    "Keeping",
    "Plan",
    "Selection",
    "Sink",
    "ask",
    "benchmark_config",
    "model_for_products",
    "plan",
    "plan_benchmark",
    "plan_regrade",
    "plan_trial",
    "run",
    "stored_report",
]

"""Plan, run and score a skill-lens suite."""

from ._forecast import Forecast
from ._keeper import Keeping
from ._outline import stored_report
from ._plan import Plan, plan
from ._regrade import plan_regrade
from ._run import run
from ._seams import Sink
from ._selection import Selection
from ._trust import trusted

__all__ = [
    "Forecast",
    "Keeping",
    "Plan",
    "Selection",
    "Sink",
    "plan",
    "plan_regrade",
    "run",
    "stored_report",
    "trusted",
]

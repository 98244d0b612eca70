"""Plan, run and score a skill-lens suite."""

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
    "Forecast",
    "Keeping",
    "Plan",
    "Selection",
    "Sink",
    "model_for_products",
    "plan",
    "plan_regrade",
    "plan_trial",
    "run",
    "stored_report",
]

"""Plan, run and score a skill-lens suite."""

from ._plan import Plan, plan
from ._run import run
from ._seams import Sink
from ._selection import Selection
from ._settings import model_for_products
from ._single import plan_trial

__all__ = ["Plan", "Selection", "Sink", "model_for_products", "plan", "plan_trial", "run"]

"""Plan, run and score a skill-lens suite."""

from ._plan import Plan, plan
from ._run import run
from ._seams import Sink
from ._selection import Selection

__all__ = ["Plan", "Selection", "Sink", "plan", "run"]

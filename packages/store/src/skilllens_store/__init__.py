"""skill-lens runs and trials on disk."""

from ._errors import StoreError
from ._importing import import_runs
from ._store import Store
from ._upkeep import export, prune, repair

__all__ = ["Store", "StoreError", "export", "import_runs", "prune", "repair"]

"""skill-lens runs and trials on disk."""

from ._database import DATABASE, StoreError, prepare_folder
from ._journal import Journal
from ._store import Store
from ._upkeep import export, prune, repair

__all__ = ["DATABASE", "Journal", "Store", "StoreError", "export", "prepare_folder", "prune", "repair"]

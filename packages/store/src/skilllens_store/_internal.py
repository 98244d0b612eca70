"""For the other skill-lens packages alone. It may change with each minor version."""

from ._database import DATABASE, prepare_folder
from ._journal import Journal
from ._upkeep import make_working_copy

__all__ = ["DATABASE", "Journal", "make_working_copy", "prepare_folder"]

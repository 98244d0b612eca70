"""For the other skill-lens packages alone. It may change with each minor version."""

from ._database import DATABASE, prepare_folder
from ._journal import Journal

__all__ = ["DATABASE", "Journal", "prepare_folder"]

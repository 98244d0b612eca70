"""For the other skill-lens packages alone. It may change with each minor version."""

from skilllens_runners._internal import scratch_folder

from ._execution.open_run import temporary_store
from ._planning.agents import model_for_products, refuse_unread_flags
from ._planning.trust import describe, remember

__all__ = [
    "describe",
    "model_for_products",
    "refuse_unread_flags",
    "remember",
    "scratch_folder",
    "temporary_store",
]

"""skill-lens from Python."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skilllens_records import Report
    from skilllens_schema import UserError

    from ._evaluate import evaluate, evaluate_async

__all__ = ["Report", "UserError", "evaluate", "evaluate_async"]

# pytest imports this package in every session, so each name is loaded when it is first used.
_HOMES = {
    "Report": "skilllens_records",
    "UserError": "skilllens_schema",
    "evaluate": "skilllens._evaluate",
    "evaluate_async": "skilllens._evaluate",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skilllens' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)

"""Pacing the garbage collector, which at its defaults takes a fifth of a short run."""

import gc

_OBJECTS_AT_START = 2_000_000
_OBJECTS_IN_A_RUN = 30_000


def hold_off() -> None:
    """Imports and suites make many objects and next to no garbage."""
    gc.set_threshold(_OBJECTS_AT_START)


def settle() -> None:
    """What exists now will stay, so no collection, not even the one at exit, need search it."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_IN_A_RUN)


def release() -> None:
    """Undo `settle`, in a process that goes on to other runs."""
    gc.unfreeze()

"""For the other skill-lens packages alone. It may change with each minor version."""

from ._command import command

__all__ = ["command"]

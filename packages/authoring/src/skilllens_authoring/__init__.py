"""Scaffold evals for Agent Skills."""

from ._scaffold import scaffold

__all__ = ["scaffold"]

"""Contained folders and bounded, isolated processes."""

from ._workspace import Entry, Quota, Refused, Workspace

__all__ = ["Entry", "Quota", "Refused", "Workspace"]

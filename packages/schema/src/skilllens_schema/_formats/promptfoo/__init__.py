"""promptfoo. Our runner replaces its providers, and none of its code is run."""

from .config import read, recognises

__all__ = ["read", "recognises"]

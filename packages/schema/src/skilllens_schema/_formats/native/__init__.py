"""Our own YAML format."""

from .file import read, recognises
from .library import read_library

__all__ = ["read", "read_library", "recognises"]

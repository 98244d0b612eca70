"""Our own YAML format."""

from .file import read_native
from .library import Libraries, read_library

__all__ = ["Libraries", "read_library", "read_native"]

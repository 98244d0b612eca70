"""For the other skill-lens packages alone. It may change with each minor version."""

from ._case import BUNDLE_TOOLS, WORKSPACE_TOOLS
from ._skillmaker_project import with_providers
from ._text import MAX_FILE_BYTES
from ._tools import arguments_match

__all__ = ["BUNDLE_TOOLS", "MAX_FILE_BYTES", "WORKSPACE_TOOLS", "arguments_match", "with_providers"]

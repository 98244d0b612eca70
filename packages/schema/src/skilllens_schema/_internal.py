"""For the other skill-lens packages alone. It may change with each minor version."""

from ._case import BUNDLE_TOOLS, MAX_REPEAT, WORKSPACE_TOOLS
from ._config_file import CONFIG_FILE, sensitive_flags
from ._diagnostics import nearest
from ._discovery import skill_files
from ._lfs import FETCH_LFS, is_lfs_pointer
from ._provider_rules import schema_objections
from ._skillmaker_project import with_providers
from ._spelling import closest
from ._submodules import FETCH_SUBMODULES, is_empty_submodule
from ._text import MAX_FILE_BYTES
from ._tool_names import COMMON_TOOLS, same_tool
from ._tools import arguments_match
from ._validity import POSIX_CLASS

__all__ = [
    "BUNDLE_TOOLS",
    "COMMON_TOOLS",
    "CONFIG_FILE",
    "FETCH_LFS",
    "FETCH_SUBMODULES",
    "MAX_FILE_BYTES",
    "MAX_REPEAT",
    "POSIX_CLASS",
    "WORKSPACE_TOOLS",
    "arguments_match",
    "closest",
    "is_empty_submodule",
    "is_lfs_pointer",
    "nearest",
    "same_tool",
    "schema_objections",
    "sensitive_flags",
    "skill_files",
    "with_providers",
]

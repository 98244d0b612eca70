"""For the other skill-lens packages alone. It may change with each minor version."""

from ._case import BUNDLE_TOOLS, MAX_REPEAT, WORKSPACE_TOOLS
from ._config import BASELINE_KEYS
from ._config_file import CONFIG_FILE, sensitive_flags
from ._config_values import checked, converted
from ._diagnostics import first_error, nearest
from ._discovery import skill_files
from ._lfs import FETCH_LFS, is_lfs_pointer
from ._provider_rules import schema_objections
from ._setting import FlagGroup, Key, keys_of
from ._skillmaker_project import with_providers
from ._spelling import closest
from ._submodules import FETCH_SUBMODULES, is_empty_submodule
from ._text import MAX_FILE_BYTES
from ._tool_names import COMMON_TOOLS, same_tool
from ._tools import arguments_match
from ._validity import POSIX_CLASS

__all__ = [
    "BASELINE_KEYS",
    "BUNDLE_TOOLS",
    "COMMON_TOOLS",
    "CONFIG_FILE",
    "FETCH_LFS",
    "FETCH_SUBMODULES",
    "MAX_FILE_BYTES",
    "MAX_REPEAT",
    "POSIX_CLASS",
    "WORKSPACE_TOOLS",
    "FlagGroup",
    "Key",
    "arguments_match",
    "checked",
    "closest",
    "converted",
    "first_error",
    "is_empty_submodule",
    "is_lfs_pointer",
    "keys_of",
    "nearest",
    "same_tool",
    "schema_objections",
    "sensitive_flags",
    "skill_files",
    "with_providers",
]

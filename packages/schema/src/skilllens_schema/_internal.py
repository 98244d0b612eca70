"""For the other skill-lens packages alone. It may change with each minor version."""

from ._checks.calls import rejections
from ._checks.words import clip, counted, listing
from ._config.file import CONFIG_FILE, sensitive_flags
from ._config.setting import FlagGroup, Key, keys_of
from ._config.skillmaker_project import with_providers
from ._config.table import BASELINE_KEYS
from ._config.values import checked, converted
from ._diagnostics import first_error, nearest
from ._lint.provider_rules import schema_objections
from ._loading.lfs import FETCH_LFS, is_lfs_pointer
from ._loading.load import one_skill, skill_files
from ._loading.places import repository_root
from ._loading.submodules import FETCH_SUBMODULES, is_empty_submodule
from ._model.case import BUNDLE_TOOLS, MAX_REPEAT, NO_SKILL, SHELL_TOOL, WORKSPACE_TOOLS
from ._model.tool_names import COMMON_TOOLS, same_tool
from ._model.tools import arguments_match
from ._parsing.text import MAX_FILE_BYTES
from ._parsing.validity import as_meant
from ._spelling import closest

__all__ = [
    "BASELINE_KEYS",
    "BUNDLE_TOOLS",
    "COMMON_TOOLS",
    "CONFIG_FILE",
    "FETCH_LFS",
    "FETCH_SUBMODULES",
    "MAX_FILE_BYTES",
    "MAX_REPEAT",
    "NO_SKILL",
    "SHELL_TOOL",
    "WORKSPACE_TOOLS",
    "FlagGroup",
    "Key",
    "arguments_match",
    "as_meant",
    "checked",
    "clip",
    "closest",
    "converted",
    "counted",
    "first_error",
    "is_empty_submodule",
    "is_lfs_pointer",
    "keys_of",
    "listing",
    "nearest",
    "one_skill",
    "rejections",
    "repository_root",
    "same_tool",
    "schema_objections",
    "sensitive_flags",
    "skill_files",
    "with_providers",
]

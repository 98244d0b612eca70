"""Read and validate Agent Skills, their eval files and skill-lens configuration."""

from ._case import (
    Assertion,
    Budget,
    CallArgs,
    CallPattern,
    Case,
    Criterion,
    FileTarget,
    Rubric,
    ScriptCheck,
    SeedFile,
    Trajectory,
)
from ._config import Config, ModelSettings, Price, RunnerConfig, SensitiveSetting
from ._config_file import find_config, load_config, parse_config
from ._diagnostics import Diagnostic, InvalidInput, Location, Parsed, UserError
from ._json_schema import json_schema
from ._lint_paths import lint_paths
from ._lint_text import lint_text
from ._load import find_skills, load_suite, parse_evals, parse_skill, parse_tool_library
from ._suite import Skill, SkillEvals, Suite
from ._tools import Lookup, MockTool, ToolError

__all__ = [
    "Assertion",
    "Budget",
    "CallArgs",
    "CallPattern",
    "Case",
    "Config",
    "Criterion",
    "Diagnostic",
    "FileTarget",
    "InvalidInput",
    "Location",
    "Lookup",
    "MockTool",
    "ModelSettings",
    "Parsed",
    "Price",
    "Rubric",
    "RunnerConfig",
    "ScriptCheck",
    "SeedFile",
    "SensitiveSetting",
    "Skill",
    "SkillEvals",
    "Suite",
    "ToolError",
    "Trajectory",
    "UserError",
    "find_config",
    "find_skills",
    "json_schema",
    "lint_paths",
    "lint_text",
    "load_config",
    "load_suite",
    "parse_config",
    "parse_evals",
    "parse_skill",
    "parse_tool_library",
]

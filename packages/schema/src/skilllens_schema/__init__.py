"""Read and validate Agent Skills, their eval files and skill-lens configuration."""

from ._checks.actions import Action, Step
from ._checks.kind import CheckKind, Doubt, Evidence, Pattern, Undecidable
from ._config.file import find_config, load_config, parse_config
from ._config.table import Config, ModelSettings, Price, RunnerConfig, SensitiveSetting
from ._diagnostics import Diagnostic, InvalidInput, Location, Parsed, UserError
from ._json_schema import json_schema
from ._lint.paths import lint_paths, reads_file
from ._lint.text import lint_text
from ._loading.load import find_skills, load_suite, parse_evals, parse_skill, parse_tool_library
from ._model.case import (
    Assertion,
    Budget,
    CallArgs,
    Case,
    Criterion,
    Environment,
    FileTarget,
    Rubric,
    ScriptCheck,
    SeedFile,
    Solution,
    Trajectory,
    Turn,
    Verifier,
)
from ._model.suite import Placement, Skill, SkillEvals, Suite
from ._model.surroundings import Answer, Requirements, StandIn, User
from ._model.tools import Lookup, MockTool, ToolError

__all__ = [
    "Action",
    "Answer",
    "Assertion",
    "Budget",
    "CallArgs",
    "Case",
    "CheckKind",
    "Config",
    "Criterion",
    "Diagnostic",
    "Doubt",
    "Environment",
    "Evidence",
    "FileTarget",
    "InvalidInput",
    "Location",
    "Lookup",
    "MockTool",
    "ModelSettings",
    "Parsed",
    "Pattern",
    "Placement",
    "Price",
    "Requirements",
    "Rubric",
    "RunnerConfig",
    "ScriptCheck",
    "SeedFile",
    "SensitiveSetting",
    "Skill",
    "SkillEvals",
    "Solution",
    "StandIn",
    "Step",
    "Suite",
    "ToolError",
    "Trajectory",
    "Turn",
    "Undecidable",
    "User",
    "UserError",
    "Verifier",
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
    "reads_file",
]

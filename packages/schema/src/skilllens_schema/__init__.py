"""Read and validate Agent Skills, their eval files and skill-lens configuration."""

from ._case import (
    BUNDLE_TOOLS,
    WORKSPACE_TOOLS,
    Assertion,
    Budget,
    CallArgs,
    Case,
    Criterion,
    FileTarget,
    Rubric,
    SeedFile,
    Trajectory,
)
from ._config import Config, RunnerConfig
from ._diagnostics import Diagnostic, InvalidInput, Location, UserError
from ._suite import Skill, SkillEvals, Suite
from ._tools import Lookup, MockTool, arguments_match

__all__ = [
    "BUNDLE_TOOLS",
    "WORKSPACE_TOOLS",
    "Assertion",
    "Budget",
    "CallArgs",
    "Case",
    "Config",
    "Criterion",
    "Diagnostic",
    "FileTarget",
    "InvalidInput",
    "Location",
    "Lookup",
    "MockTool",
    "Rubric",
    "RunnerConfig",
    "SeedFile",
    "Skill",
    "SkillEvals",
    "Suite",
    "Trajectory",
    "UserError",
    "arguments_match",
]

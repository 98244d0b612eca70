"""For the other skill-lens packages alone. It may change with each minor version."""

from ._drafted_suite import DEFAULT_CASES, Draft, add_drafts, as_cases, draft_cases
from ._drafted_tests import add_unit_tests
from ._family import FamilyOverlap
from ._files import check_writable, file_stem, read_text, replace_file, suite_path, write_suite
from ._project import UNKNOWN_SOURCE, own_source, ready_agent, set_up
from ._routing import blend
from ._sessions import skill_readiness, skill_stats
from ._unit_tests import UnitTest, load_unit_tests
from ._usage import Usage

__all__ = [
    "DEFAULT_CASES",
    "UNKNOWN_SOURCE",
    "Draft",
    "FamilyOverlap",
    "UnitTest",
    "Usage",
    "add_drafts",
    "add_unit_tests",
    "as_cases",
    "blend",
    "check_writable",
    "draft_cases",
    "file_stem",
    "load_unit_tests",
    "own_source",
    "read_text",
    "ready_agent",
    "replace_file",
    "set_up",
    "skill_readiness",
    "skill_stats",
    "suite_path",
    "write_suite",
]

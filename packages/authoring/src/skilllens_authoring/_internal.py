"""For the other skill-lens packages alone. It may change with each minor version."""

from ._drafted_tests import add_unit_tests
from ._family import FamilyOverlap
from ._files import check_writable, file_stem, suite_path, write_suite
from ._routing import blend
from ._sessions import skill_readiness, skill_stats
from ._unit_tests import UnitTest, load_unit_tests
from ._usage import Usage

__all__ = [
    "FamilyOverlap",
    "UnitTest",
    "Usage",
    "add_unit_tests",
    "blend",
    "check_writable",
    "file_stem",
    "load_unit_tests",
    "skill_readiness",
    "skill_stats",
    "suite_path",
    "write_suite",
]

"""Write evals for Agent Skills: scaffolds, cases from usage, drafts by a model, and analyses."""

from ._drafted_suite import draft_suite
from ._drafted_tests import add_unit_tests
from ._drafting import Drafter, DraftFailed
from ._family import FamilyOverlap, family_overlap
from ._files import check_writable, file_stem, suite_path, write_suite
from ._installed import installed_skills
from ._routing import RoutingCase, blend, routing_from_usage
from ._scaffold import scaffold
from ._sessions import composability, skill_readiness, skill_stats
from ._synthetic import draft_routing
from ._tasks import import_tasks
from ._unit_tests import UnitTest, load_unit_tests
from ._usage import Sources, Usage, read_usage

__all__ = [
    "DraftFailed",
    "Drafter",
    "FamilyOverlap",
    "RoutingCase",
    "Sources",
    "UnitTest",
    "Usage",
    "add_unit_tests",
    "blend",
    "check_writable",
    "composability",
    "draft_routing",
    "draft_suite",
    "family_overlap",
    "file_stem",
    "import_tasks",
    "installed_skills",
    "load_unit_tests",
    "read_usage",
    "routing_from_usage",
    "scaffold",
    "skill_readiness",
    "skill_stats",
    "suite_path",
    "write_suite",
]

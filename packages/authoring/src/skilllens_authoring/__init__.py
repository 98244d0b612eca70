"""Write evals for Agent Skills: scaffolds, cases from usage, drafts by a model, and analyses."""

from ._convert import Converted, convert
from ._drafted_suite import draft_suite
from ._drafting import Drafter, DraftFailed
from ._family import family_overlap
from ._installed import installed_skills
from ._routing import RoutingCase, routing_from_usage
from ._scaffold import scaffold
from ._sessions import composability
from ._synthetic import draft_routing
from ._tasks import import_tasks
from ._usage import Sources, read_usage

__all__ = [
    "Converted",
    "DraftFailed",
    "Drafter",
    "RoutingCase",
    "Sources",
    "composability",
    "convert",
    "draft_routing",
    "draft_suite",
    "family_overlap",
    "import_tasks",
    "installed_skills",
    "read_usage",
    "routing_from_usage",
    "scaffold",
]

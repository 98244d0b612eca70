"""For the other skill-lens packages alone. It may change with each minor version."""

from ._actions import with_action
from ._models.abilities import rejects_temperature, suffers_when_cold
from ._models.providers import maker_of
from ._outdated import why_outdated
from ._places.confinement import require_sandbox
from ._places.graders import run_checks
from ._places.workspace import scratch_folder
from ._reasoning import without_reasoning
from ._record import mark_secrets, record_for_scoring, redacted
from ._scrub import learn_secrets, mend, scrub

__all__ = [
    "learn_secrets",
    "maker_of",
    "mark_secrets",
    "mend",
    "record_for_scoring",
    "redacted",
    "rejects_temperature",
    "require_sandbox",
    "run_checks",
    "scratch_folder",
    "scrub",
    "suffers_when_cold",
    "why_outdated",
    "with_action",
    "without_reasoning",
]

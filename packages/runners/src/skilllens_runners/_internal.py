"""For the other skill-lens packages alone. It may change with each minor version."""

from ._graders import run_checks
from ._reasoning import without_reasoning
from ._record import mark_secrets, record_for_scoring, redacted
from ._scrub import learn_secrets, mend, scrub
from ._workspace import scratch_folder

__all__ = [
    "learn_secrets",
    "mark_secrets",
    "mend",
    "record_for_scoring",
    "redacted",
    "run_checks",
    "scratch_folder",
    "scrub",
    "without_reasoning",
]

"""For the other skill-lens packages alone. It may change with each minor version."""

from ._actions import action_of, with_action
from ._documents import missing_extra, with_documents
from ._models.abilities import rejects_temperature, suffers_when_cold, takes_images
from ._models.prices import priced
from ._models.providers import maker_of
from ._outdated import why_outdated
from ._places.confinement import require_sandbox
from ._places.graders import run_checks
from ._places.images import image_of
from ._places.live_checks import recorded_checks
from ._places.place import Place
from ._places.shell import open_shell
from ._places.workspace import scratch_folder
from ._reasoning import without_reasoning
from ._record import Recorder, mark_secrets, redacted
from ._scrub import granted_variables, is_named_like_a_secret, learn_secrets, mend, scrub

__all__ = [
    "Place",
    "Recorder",
    "action_of",
    "granted_variables",
    "image_of",
    "is_named_like_a_secret",
    "learn_secrets",
    "maker_of",
    "mark_secrets",
    "mend",
    "missing_extra",
    "open_shell",
    "priced",
    "recorded_checks",
    "redacted",
    "rejects_temperature",
    "require_sandbox",
    "run_checks",
    "scratch_folder",
    "scrub",
    "suffers_when_cold",
    "takes_images",
    "why_outdated",
    "with_action",
    "with_documents",
    "without_reasoning",
]

"""For the other skill-lens packages alone. It may change with each minor version."""

from skilllens_runners._internal import scratch_folder

from ._audits.samples import Sample, graded_samples, judged_samples, read_samples
from ._execution.open_run import temporary_store
from ._history.latest import measuring_runs
from ._planning.agents import model_for_products, refuse_unread_flags
from ._planning.edits import Signatures, affected, signatures
from ._planning.skill_files import bundled
from ._planning.trust import describe, remember
from ._studies.concluded import concluded_study, study_key
from ._studies.versions import changes
from ._workflows.repeats import retry_expected_failures

__all__ = [
    "Sample",
    "Signatures",
    "affected",
    "bundled",
    "changes",
    "concluded_study",
    "describe",
    "graded_samples",
    "judged_samples",
    "measuring_runs",
    "model_for_products",
    "read_samples",
    "refuse_unread_flags",
    "remember",
    "retry_expected_failures",
    "scratch_folder",
    "signatures",
    "study_key",
    "temporary_store",
]

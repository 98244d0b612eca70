"""For the `skill-lens` command alone. It may change with each minor version."""

from ._applying import apply_improvement
from ._benchmark_folder import BenchmarkFolder, benchmark_workspace, read_feedback
from ._drafts import RunDrafter
from ._pilot import objections, plan_pilot
from ._storing import Storing, default_store, open_store
from ._trial_capture import TrialCapture
from ._unit_tests import plan_unit_tests, unit_test_summary

__all__ = [
    "BenchmarkFolder",
    "RunDrafter",
    "Storing",
    "TrialCapture",
    "apply_improvement",
    "benchmark_workspace",
    "default_store",
    "objections",
    "open_store",
    "plan_pilot",
    "plan_unit_tests",
    "read_feedback",
    "unit_test_summary",
]

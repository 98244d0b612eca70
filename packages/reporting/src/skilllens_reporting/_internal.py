"""For the other skill-lens packages alone. It may change with each minor version."""

from ._atif import write_atif
from ._console import render_comparison
from ._excerpt import Rerun
from ._figures import dollars, percent
from ._html.trend import render_trend
from ._iteration_folder import IterationFolder, render_benchmark
from ._json import json_text
from ._replies import Reply, given_scores, last_ms, measured, replies
from ._trial_folder import TrialFolder, add_grade, close_abandoned, keep_version, looks_like_credentials

__all__ = [
    "IterationFolder",
    "Reply",
    "Rerun",
    "TrialFolder",
    "add_grade",
    "close_abandoned",
    "dollars",
    "given_scores",
    "json_text",
    "keep_version",
    "last_ms",
    "looks_like_credentials",
    "measured",
    "percent",
    "render_benchmark",
    "render_comparison",
    "render_trend",
    "replies",
    "write_atif",
]

"""For the other skill-lens packages alone. It may change with each minor version."""

from ._console import render_comparison
from ._excerpt import Rerun
from ._figures import dollars, percent
from ._html.trend import render_trend
from ._iteration_folder import IterationFolder, render_benchmark
from ._json import json_text
from ._trial_folder import TrialFolder, add_grade, close_abandoned, keep_version, looks_like_credentials

__all__ = [
    "IterationFolder",
    "Rerun",
    "TrialFolder",
    "add_grade",
    "close_abandoned",
    "dollars",
    "json_text",
    "keep_version",
    "looks_like_credentials",
    "percent",
    "render_benchmark",
    "render_comparison",
    "render_trend",
]

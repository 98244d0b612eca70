"""Render a skill-lens report for people and for CI."""

from ._console import render_console
from ._html import render_html
from ._iteration_folder import IterationFolder, render_benchmark
from ._json import render_json
from ._junit import render_junit
from ._markdown import render_markdown
from ._scorecard import render_scorecard
from ._text import plain_text
from ._trial_folder import TrialFolder, add_grade, close_abandoned, keep_version

__all__ = [
    "IterationFolder",
    "TrialFolder",
    "add_grade",
    "close_abandoned",
    "keep_version",
    "plain_text",
    "render_benchmark",
    "render_console",
    "render_html",
    "render_json",
    "render_junit",
    "render_markdown",
    "render_scorecard",
]

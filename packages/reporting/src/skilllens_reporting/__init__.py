"""Render a skill-lens report for people and for CI."""

from ._console import render_console
from ._html import render_html
from ._json import render_json
from ._junit import render_junit
from ._markdown import render_markdown
from ._scorecard import render_scorecard
from ._text import plain_text

__all__ = [
    "plain_text",
    "render_console",
    "render_html",
    "render_json",
    "render_junit",
    "render_markdown",
    "render_scorecard",
]

"""The report as one page that works offline."""

import base64
import hashlib
import html
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from string import Template

import msgspec

from skilllens_records import Measurement, Report

from .._standing import standing
from .._text import visible
from .data import page_data
from .trials import Captures

_SCRIPTS = ("dom.js", "notes.js", "overview.js", "runners.js", "routing.js", "grid.js", "trial.js", "main.js")


def render_html(
    report: Report,
    *,
    captures: Captures = lambda _: None,
    history: Mapping[str, Sequence[Measurement]] | None = None,
    rerun: Callable[[str, str, str], str] = lambda *_: "",
    ungraded: bool = False,
) -> str:
    """`captures` gives a trial with its recording, `history` each skill's pass rate by version, and `rerun` the
    command for a skill, case and runner. `ungraded` says that the run left a rubric out.
    """
    data = msgspec.json.encode(
        _as_text(msgspec.to_builtins(page_data(report, captures, history or {}, rerun, ungraded)))
    ).decode()
    style, script = _asset("page.css"), "\n".join(['"use strict";', *map(_asset, _SCRIPTS)])
    return Template(_asset("page.html")).substitute(
        title=html.escape(visible(f"skill-lens: {standing(report).title.lower()}, run {report.run_id}")),
        # Should text ever be taken for markup, it still could not run or fetch anything.
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}",
        style=style,
        script=script,
        data=data.replace("<", "\\u003c"),
    )


def _as_text(value: object) -> object:
    if isinstance(value, str):
        return visible(value)
    if isinstance(value, dict):
        return {visible(key): _as_text(item) for key, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, list | tuple) else value


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

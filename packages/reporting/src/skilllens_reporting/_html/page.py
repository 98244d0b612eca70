"""One file that holds its data, its style and its scripts, and makes no request."""

import base64
import hashlib
import html
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import msgspec

from .._text import visible


def page(title: str, content: object, scripts: Sequence[str]) -> str:
    data = msgspec.json.encode(_as_text(msgspec.to_builtins(content))).decode()
    style, script = _asset("page.css"), "\n".join(['"use strict";', *map(_asset, scripts)])
    return Template(_asset("page.html")).substitute(
        title=html.escape(visible(title)),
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

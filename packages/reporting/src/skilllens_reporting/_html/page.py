"""One file that holds its data, its style and its scripts, and makes no request."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from string import Template

import msgspec

from .._text import visible
from .markup import Child, source

_STYLES = ("base", "tables", "overview", "charts", "grid", "trial")
# These run before anything is drawn, so that the page never flashes in the wrong theme.
_FIRST_SCRIPTS = ("storage", "theme")


def page(
    *, title: str, subtitle: str, banner: Child, plain: Child, data: object, scripts: Sequence[str]
) -> str:
    """`banner` always shows. `plain` shows until the `scripts` replace it with what they draw from `data`."""
    style = _joined(f"styles/{name}.css" for name in _STYLES)
    first_script, script = _program(_FIRST_SCRIPTS), _program(scripts)
    encoded = msgspec.json.encode(_as_text(msgspec.to_builtins(data))).decode()
    return Template(_joined(["page.html"])).substitute(
        title=source(title),
        subtitle=source(subtitle),
        # Should text ever be taken for markup, it still could not run or fetch anything.
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; "
        f"script-src {_hash(first_script)} {_hash(script)}",
        style=style,
        first_script=first_script,
        banner=source(banner),
        plain=source(plain),
        script=script,
        data=encoded.replace("<", "\\u003c"),
    )


def _as_text(value: object) -> object:
    if isinstance(value, str):
        return visible(value)
    if isinstance(value, dict):
        return {visible(key): _as_text(item) for key, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, list | tuple) else value


def _program(names: Iterable[str]) -> str:
    return '"use strict";\n' + _joined(f"scripts/{name}.js" for name in names)


def _joined(paths: Iterable[str]) -> str:
    return "\n".join(files(__package__).joinpath(path).read_text(encoding="utf-8") for path in paths)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

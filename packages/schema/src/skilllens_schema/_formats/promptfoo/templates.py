"""The part of Nunjucks that suites use: a variable, with a few filters."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

_TAG = re.compile(
    r"\{%-?\s*raw\s*-?%\}(?P<raw>.*?)\{%-?\s*endraw\s*-?%\}|\{\{-?(?P<value>.*?)-?\}\}|\{#.*?#\}|\{%",
    re.DOTALL,
)
_FILTERS: dict[str, Callable[[Any], Any]] = {
    "trim": lambda value: _as_text(value).strip(),
    "lower": lambda value: _as_text(value).lower(),
    "upper": lambda value: _as_text(value).upper(),
    "safe": lambda value: value,
    "dump": lambda value: json.dumps(value, ensure_ascii=False, separators=(",", ":")),
}


class Unrendered(Exception):
    """The template needs more of the language. The message is the tag."""


def render(template: str, variables: Mapping[str, Any]) -> str:
    def fill(tag: re.Match[str]) -> str:
        if tag[0] == "{%":
            raise Unrendered(template[tag.start() :][:40])
        return (tag["raw"] or "") if tag["value"] is None else _as_text(_value(tag["value"], variables))

    return _TAG.sub(fill, template)


def _value(expression: str, variables: Mapping[str, Any]) -> Any:
    name, *filters = (part.strip() for part in expression.split("|"))
    if not re.fullmatch(r"(?!env\.)[\w.]+", name) or any(each not in _FILTERS for each in filters):
        raise Unrendered(f"{{{{{expression[:40]}}}}}")
    value: Any = variables
    for key in name.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    for each in filters:
        value = _FILTERS[each](value)
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)

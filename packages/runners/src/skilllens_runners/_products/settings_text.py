"""Finding servers and credentials in a product's own settings, whatever their format."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from .._scrub import holds_known_secret, is_dummy

_URL = r"""["']?\s*[:=]\s*["']?(https?://[\w.\[\]:-]+(?:/[\w./~%-]*)?)(?=[\s"',}?]|$)"""
_COMMENT = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_KNOWN_SHAPE = re.compile(
    r"\b(?:sk-(?:ant|proj|or)-|gh[pousr]_|github_pat_|glpat-|xox[abp]-|AIza|AKIA|hf_|npm_)(?=[\w-]*\d)[\w-]{16,}"
    r"|PRIVATE KEY-----"
)
_AFTER_A_NAME = re.compile(
    r"""(?:(?:key|token|secret|auth(?:orization)?|credentials?|\baccess|\brefresh)["']?\s*[:=]|--[\w-]*(?:key|token|secret)\s)"""
    r"""\s*["']?(?:(?:bearer|basic)\s+)?(\w[^\s"',]{15,})""",
    re.IGNORECASE,
)
_OTHER_SIGNS = re.compile(
    r"""apiKeyHelper|password["']?\s*[:=]\s*["']?\w{4}|\blogin\s+\S+\s+password\s|://[^/@\s]+:[^/@\s$]+@""",
    re.IGNORECASE,
)
# A variable's name, or the way to a key that is kept elsewhere.
_REFERENCE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\W*$|[$!{]")


def servers_in(text: str, key: str = "base_?url") -> list[str]:
    """The URLs that are given under exactly this key, outside comments."""
    return re.findall(rf"(?<![\w-]){key}{_URL}", _COMMENT.sub("", text), re.IGNORECASE)


def line_with_credential(text: str, dummies: Iterable[str], *, is_settings: bool = True) -> int | None:
    """The number of the first line that seems to hold one. In a program or prose, only a sure sign counts."""
    for dummy in dummies:
        text = text.replace(dummy, "$")
    for number, line in enumerate(text.splitlines(), 1):
        if (
            _KNOWN_SHAPE.search(line)
            or holds_known_secret(line)
            or (is_settings and _names_a_credential(line))
        ):
            return number
    return None


def _names_a_credential(line: str) -> bool:
    values = (value for value in _AFTER_A_NAME.findall(line) if not _REFERENCE.match(value))
    return bool(_OTHER_SIGNS.search(line)) or not all(map(is_dummy, values))


def with_dummies(text: str, dummy_for: Callable[[str, str], str]) -> str:
    """JSON in which each `apiKey` that stands beside a base URL is `dummy_for(key, url)`. Other text is left alone."""
    pairs: list[tuple[str, str]] = []

    def collect(table: dict[str, object]) -> dict[str, object]:
        fields = {name.lower().replace("_", ""): value for name, value in table.items()}
        key, url = fields.get("apikey"), fields.get("baseurl")
        if (
            isinstance(key, str)
            and isinstance(url, str)
            and key
            and not _REFERENCE.match(key)
            and servers_in(f"base_url={url}")
        ):
            pairs.append((key, url))
        return table

    with suppress(ValueError, RecursionError):
        json.loads(text, object_hook=collect)
    for key, url in pairs:
        dummy = json.dumps(dummy_for(key, url))
        text = re.sub(rf'(?i:("api_?key"\s*:\s*)){re.escape(json.dumps(key))}', rf"\g<1>{dummy}", text)
    return text

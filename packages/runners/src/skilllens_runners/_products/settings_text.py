"""Finding servers and credentials in a product's own settings, whatever their format."""

import json
import re
from collections.abc import Callable, Container
from contextlib import suppress

_URL = re.compile(r"""base_?url["']?\s*[:=]\s*["']?(https?://[^\s"',}]+)""", re.IGNORECASE)
_VALUE = re.compile(
    r"""(?:key|token|secret|authorization|credentials?|\baccess|\brefresh)["']?\s*[:=]\s*["']?(?:bearer\s+)?([^\s"',]{16,})""",
    re.IGNORECASE,
)
_OTHER_SIGNS = re.compile(
    r"""apiKeyHelper|PRIVATE KEY-----|passw(?:or)?d["']?[\s:=]+\S|://[^/@\s]+:[^/@\s]+@""", re.IGNORECASE
)
# A variable's name, or the way to a key that is kept elsewhere.
_REFERENCE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\W*$|[$!{]")


def servers_in(text: str) -> list[str]:
    return _URL.findall(text)


def holds_credential(text: str, dummies: Container[str]) -> bool:
    values = (value for value in _VALUE.findall(text) if value not in dummies)
    return bool(_OTHER_SIGNS.search(text)) or not all(map(_REFERENCE.match, values))


def with_dummies(text: str, dummy_for: Callable[[str, str], str]) -> str:
    """JSON in which each `apiKey` that stands beside a base URL is `dummy_for(key, url)`. Other text is left alone."""
    pairs: list[tuple[str, str]] = []

    def collect(table: dict[str, object]) -> dict[str, object]:
        fields = {name.lower().replace("_", ""): value for name, value in table.items()}
        key, url = fields.get("apikey"), fields.get("baseurl")
        if isinstance(key, str) and isinstance(url, str) and key and not _REFERENCE.match(key):
            pairs.append((key, url))
        return table

    with suppress(ValueError, RecursionError):
        json.loads(text, object_hook=collect)
    for key, url in pairs:
        dummy = json.dumps(dummy_for(key, url))
        text = re.sub(rf'(?i:("api_?key"\s*:\s*)){re.escape(json.dumps(key))}', rf"\g<1>{dummy}", text)
    return text

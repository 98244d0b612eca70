"""Reading the OpenTelemetry file that a product writes among its scratch files."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .setup import Setup


def telemetry_file(setup: Setup) -> Path:
    return setup.scratch / "telemetry.json"


def finish_reasons(setup: Setup, key: str, wanted: dict[str, str]) -> list[str]:
    """How each request ended, in order: what `key` lists in the records that have the `wanted` attributes."""
    reasons = []
    for attributes in _attributes(telemetry_file(setup)):
        listed = attributes.get(key)
        if listed and isinstance(listed, list) and wanted.items() <= attributes.items():
            # Gemini lists one for each chunk of a stream, and calls a missing one "stop".
            reasons.append(next((str(each) for each in listed if each != "stop"), "stop"))
    return reasons


def _attributes(path: Path) -> Iterator[dict[str, Any]]:
    """The file is one JSON value after another. A process that was killed leaves none, or half of the last."""
    decoder = json.JSONDecoder()
    with suppress(OSError, ValueError, RecursionError):
        text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
        end = 0
        while (start := text.find("{", end)) >= 0:
            record, end = decoder.raw_decode(text, start)
            if isinstance(record.get("attributes"), dict):
                yield record["attributes"]
